// The marks that the map, the replay and their legends share. Sizes are in pixels.
const INKS = { upload: "#2277b8", held: "#8fa3bd", alarm: "#d12f2f", off: "#a4abb8", load: "#7a3e9d" };
const TURN = 2 * Math.PI;
const MOST_HELPERS_DRAWN = 6;
const SHAPES = {
  macro: [[0, -1.2], [1.1, 0.75], [-1.1, 0.75]],
  small: [[-0.75, -0.75], [0.75, -0.75], [0.75, 0.75], [-0.75, 0.75]],
  helper: [[0, -1], [1, 0], [0, 1], [-1, 0]],
};

function trace(pen, points) {
  points.forEach(([x, y], i) => (i ? pen.lineTo(x, y) : pen.moveTo(x, y)));
}

function stroke(pen, paths, colour, width, dashes = []) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.setLineDash(dashes);
  for (const path of paths) {
    pen.beginPath();
    trace(pen, path);
    pen.stroke();
  }
  pen.setLineDash([]);
}

function finish(pen, fill, edge, width) {
  Object.assign(pen, { fillStyle: fill, strokeStyle: edge, lineWidth: width, lineJoin: "round" });
  pen.fill();
  if (width) pen.stroke();
}

function polygon(pen, points, fill, edge, width) {
  pen.beginPath();
  trace(pen, points);
  pen.closePath();
  finish(pen, fill, edge, width);
}

function mark(pen, tier, [x, y], radius, fill, edge = "#fff") {
  if (tier !== "device") {
    const corners = SHAPES[tier].map(([dx, dy]) => [x + radius * dx, y + radius * dy]);
    polygon(pen, corners, fill, edge, Math.min(radius / 4, 1.2));
  } else if (radius < 1.6) {
    pen.fillStyle = fill; // a square this small looks round, and is many times quicker
    pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
  } else {
    pen.beginPath();
    pen.arc(x, y, radius, 0, TURN);
    finish(pen, fill, edge, radius / 6);
  }
}

// A ring, filled clockwise from the top.
function ring(pen, [x, y], radius, share, colour, width) {
  pen.beginPath();
  pen.arc(x, y, radius, -TURN / 4, (share - 0.25) * TURN);
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.stroke();
}

function gauge(pen, spot, radius, percent) {
  mark(pen, "device", spot, radius, "#fff");
  ring(pen, spot, radius, 1, "#d5dae3", radius / 4);
  ring(pen, spot, radius, percent / 100, INKS.load, radius / 4);
}

function cross(pen, [x, y], size) {
  const paths = [-size, size].map((dx) => [[x - dx, y - size], [x + dx, y + size]]);
  stroke(pen, paths, "#fff", size / 2.5 + 1.5);
  stroke(pen, paths, INKS.alarm, Math.max(size / 2.5, 1));
}

// From red through amber to teal, which colour-blind readers can tell apart.
function batteryColour(percent) {
  const stops = [[200, 45, 40], [238, 170, 40], [20, 135, 150]];
  const [from, to] = percent < 50 ? stops : stops.slice(1);
  const part = percent < 50 ? percent / 50 : percent / 50 - 1;
  return `rgb(${from.map((value, i) => Math.round(value + part * (to[i] - value)))})`;
}

function battery(pen, [x, y], width, percent) {
  const height = width * 0.36;
  Object.assign(pen, { fillStyle: "#fff", strokeStyle: INKS.muted, lineWidth: width / 26 });
  pen.fillRect(x - width / 2, y - height / 2, width, height);
  pen.fillStyle = batteryColour(percent);
  pen.fillRect(x - width / 2, y - height / 2, (width * percent) / 100, height);
  pen.strokeRect(x - width / 2, y - height / 2, width, height);
  pen.strokeRect(x + width / 2, y - height / 5, width / 20, height / 2.5);
}

// Helpers have no positions of their own, so they fan out above their station.
function helpers(pen, [x, y], distance, radius, count, idle) {
  const drawn = Math.min(count, MOST_HELPERS_DRAWN);
  for (let i = 0; i < drawn; i++) {
    const angle = ((i - (drawn - 1) / 2) * 2.4 * radius) / distance;
    const spot = [x + distance * Math.sin(angle), y - distance * Math.cos(angle)];
    const helping = i < Math.round((drawn * idle) / count);
    mark(pen, "helper", spot, radius, helping ? INKS.helper : "#fff", helping ? "#fff" : INKS.helper);
  }
}

function label(pen, text, x, y, textAlign = "left") {
  Object.assign(pen, { font: "12px system-ui, sans-serif", textAlign, lineJoin: "round" });
  Object.assign(pen, { strokeStyle: "#fff", lineWidth: 3, fillStyle: INKS.text });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}
