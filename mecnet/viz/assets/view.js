// A canvas that pans and zooms. North is up, and the world is in metres.
class View {
  constructor(canvas, bounds, paint) {
    Object.assign(this, { canvas, bounds, paint, pen: canvas.getContext("2d"), pending: false });
    this.zoom = 1;
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.addEventListener("pointermove", (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      this.left -= event.movementX / this.scale;
      this.top += event.movementY / this.scale;
      this.redraw();
    });
    canvas.ondblclick = (event) => this.zoomBy(event.shiftKey ? 0.5 : 2, event.offsetX, event.offsetY);
    canvas.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return; // plain scrolling belongs to the page
      event.preventDefault();
      this.zoomBy(2 ** (-Math.max(-40, Math.min(event.deltaY, 40)) / 100), event.offsetX, event.offsetY);
    };
    byId("zoom-in").onclick = () => this.zoomBy(1.6);
    byId("zoom-out").onclick = () => this.zoomBy(1 / 1.6);
    byId("fit").onclick = () => this.fit();
    new ResizeObserver(() => this.fit()).observe(canvas);
    this.fit();
  }

  fit() {
    const [left, bottom, right, top] = this.bounds;
    this.width = this.canvas.clientWidth;
    this.height = this.canvas.clientHeight;
    this.zoom = 1;
    this.scale = Math.min(this.width / (right - left), this.height / (top - bottom));
    this.left = (left + right - this.width / this.scale) / 2;
    this.top = (bottom + top + this.height / this.scale) / 2;
    this.redraw();
  }

  zoomBy(factor, x = this.width / 2, y = this.height / 2) {
    factor = Math.max(0.25, Math.min(this.zoom * factor, 4096)) / this.zoom;
    this.left += (x / this.scale) * (1 - 1 / factor);
    this.top -= (y / this.scale) * (1 - 1 / factor);
    this.scale *= factor;
    this.zoom *= factor;
    this.redraw();
  }

  // The pixel of point `i` in a flat list of x and y.
  at(points, i) {
    return [(points[2 * i] - this.left) * this.scale, (this.top - points[2 * i + 1]) * this.scale];
  }

  sees([x, y]) {
    return x > -30 && y > -30 && x < this.width + 30 && y < this.height + 30;
  }

  // The factor on a mark's width, which falls once more than `roomy` marks are in sight.
  shrink(count, roomy) {
    const room = (roomy * this.zoom ** 2 * this.width * this.height) / 5e5;
    return Math.max(Math.min((room / count) ** 0.3, 1), 0.1);
  }

  redraw() {
    if (this.pending) return;
    this.pending = true;
    requestAnimationFrame(() => {
      this.pending = false;
      resize(this.canvas, this.width, this.height);
      this.paint();
      this.drawScale();
      this.canvas.dataset.drawn = Number(this.canvas.dataset.drawn ?? 0) + 1;
    });
  }

  drawScale() {
    const most = 170 / this.scale;
    const decade = 10 ** Math.floor(Math.log10(most));
    const metres = decade * [5, 2, 1].find((step) => step === 1 || step * decade <= most);
    const [left, right, y] = [18, 18 + metres * this.scale, this.height - 18];
    const path = [[left, y - 5], [left, y], [right, y], [right, y - 5]];
    stroke(this.pen, [path], "#fff", 4);
    stroke(this.pen, [path], INKS.text, 1.5);
    label(this.pen, `${Number(metres.toPrecision(1))} m`, (left + right) / 2, y - 7, "center");
  }
}

function byId(id) {
  return document.getElementById(id);
}

// This clears the canvas too.
function resize(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.getContext("2d").scale(devicePixelRatio, devicePixelRatio);
}
