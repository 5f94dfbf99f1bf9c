// The network at time 0, with a legend that hides layers and a tooltip for each node.
const MIDDLE = [14, 11]; // of a legend's icon
const ACROSS = [[[2, 11], [26, 11]]];
const MOST_LINKS = 6000;

class NetworkMap {
  constructor(data) {
    this.data = data;
    this.hidden = new Set();
    this.layerOf = { device: [], station: [] };
    for (const layer of data.layers) {
      for (const i of layer.members) this.layerOf[layer.tier === "device" ? "device" : "station"][i] = layer;
    }
    this.nearest = [];
    for (let i = 0; i < data.access.length; i += 2) this.nearest[data.access[i]] = data.access[i + 1];
    const canvas = document.querySelector(".stage canvas");
    this.view = new View(canvas, data.bounds, () => this.paint());
    this.pen = this.view.pen;
    canvas.onpointermove = canvas.onclick = (event) => this.point([event.offsetX, event.offsetY]);
    canvas.onpointerleave = () => this.point(null);
    this.fillLegend();
  }

  entry(text, icon, key = null) {
    const row = byId("legend").appendChild(document.createElement("label"));
    const canvas = document.createElement("canvas");
    resize(canvas, 28, 22);
    icon(canvas.getContext("2d"));
    row.append(canvas, text);
    if (!key) return;
    const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: true });
    box.onchange = () => {
      this.hidden[box.checked ? "delete" : "add"](key);
      this.view.redraw();
    };
    row.append(box);
  }

  layerEntry(layer) {
    const radius = layer.tier === "device" ? 5 : 7;
    this.entry(layer.label, (pen) => mark(pen, layer.tier, MIDDLE, radius, layer.colour), layer);
  }

  coverageEntry() {
    const [station] = Object.keys(this.data.cells);
    if (station === undefined) return;
    const square = [[4, 4], [24, 4], [24, 18], [4, 18]];
    this.entry("coverage", (pen) => polygon(pen, square, this.cellColour(station), INKS.border, 1), "cells");
  }

  fillLegend() {
    const { data } = this;
    data.layers.forEach((layer) => this.layerEntry(layer));
    if (data.helpers.some(Boolean)) {
      this.entry("D2D helpers", (pen) => mark(pen, "helper", MIDDLE, 5.5, INKS.helper), "helpers");
    }
    if (data.access.length) {
      const text = `access to the nearest station${data.access.length > 2 * MOST_LINKS ? " (zoom in)" : ""}`;
      this.entry(text, (pen) => stroke(pen, ACROSS, INKS.access, 1.4), "access");
    }
    if (data.backhaul.length) {
      this.entry("backhaul; dashed beyond the nearest macro", (pen) => stroke(pen, ACROSS, INKS.backhaul, 2), "backhaul");
    }
    this.coverageEntry();
  }

  // The nodes in sight. `column` is a device's place in `points`.
  inSight(kind, points, indices = null) {
    const nodes = [];
    for (let column = 0; 2 * column < points.length; column++) {
      const index = indices ? indices[column] : column;
      const [spot, layer] = [this.view.at(points, column), this.layerOf[kind][index]];
      if (this.view.sees(spot) && !this.hidden.has(layer)) nodes.push({ kind, index, column, spot, layer });
    }
    return nodes;
  }

  station(index) {
    return this.view.at(this.data.stations, index);
  }

  paint() {
    const { data, view, pen } = this;
    this.devices = this.inSight("device", data.devices);
    this.stations = this.inSight("station", data.stations);
    const shrink = view.shrink(data.devices.length / 2, 80);
    this.paintCells();
    if (!this.hidden.has("access") && this.devices.length <= MOST_LINKS) {
      const linked = this.devices.filter(({ index }) => index in this.nearest);
      const paths = linked.map(({ index, spot }) => [spot, this.station(this.nearest[index])]);
      stroke(pen, paths, INKS.access, 1.3 * shrink);
    }
    if (!this.hidden.has("backhaul")) this.paintBackhaul();
    pen.globalAlpha = shrink < 0.25 ? 0.55 : 1;
    for (const { spot, layer } of this.devices) mark(pen, "device", spot, 5.5 * shrink, layer.colour);
    pen.globalAlpha = 1;
    this.sizeStations(20);
    for (const { index, spot, layer, radius } of this.stations) {
      mark(pen, layer.tier, spot, radius, layer.colour);
      const count = this.hidden.has("helpers") ? 0 : data.helpers[index];
      helpers(pen, spot, 2 * radius, radius / 2, count, count);
    }
    this.numberStations(1);
  }

  // A few macros stay large, and on top, among many small stations.
  sizeStations(roomy) {
    const peers = { macro: 0, small: 0, device: 0 };
    for (const { tier, members } of this.data.layers) peers[tier] += members.length;
    for (const node of this.stations) node.radius = 10 * this.view.shrink(peers[node.layer.tier], roomy);
    this.stations.sort((one, other) => one.radius - other.radius);
  }

  cellColour(station) {
    return INKS[`${this.layerOf.station[station].tier}_cell`];
  }

  paintCells() {
    if (this.hidden.has("cells")) return;
    const width = this.view.shrink(this.data.stations.length / 2, 60);
    for (const [station, corners] of Object.entries(this.data.cells)) {
      const points = Array.from({ length: corners.length / 2 }, (_, i) => this.view.at(corners, i));
      polygon(this.pen, points, this.cellColour(station), INKS.border, width);
    }
  }

  paintBackhaul() {
    const [links, nearest, others] = [this.data.backhaul, [], []];
    for (let i = 0; i < links.length; i += 3) {
      const path = [this.station(links[i]), this.station(links[i + 1])];
      if (this.view.sees(path[0])) (links[i + 2] ? others : nearest).push(path);
    }
    if (nearest.length <= 30) stroke(this.pen, others, `${INKS.backhaul}99`, 1, [5, 4]);
    stroke(this.pen, nearest, INKS.backhaul, 2 * this.view.shrink(links.length / 3, 30));
  }

  numberStations(spread) {
    if (this.stations.length > 30) return;
    for (const here of Map.groupBy(this.stations, ({ spot }) => `${spot}`).values()) {
      const [[x, y], radius] = [here[0].spot, spread * here[0].radius];
      label(this.pen, here.map(({ index }) => index).join(", "), x + radius + 4, y + radius + 4);
    }
  }

  point(pointer) {
    this.pointer = pointer;
    let [found, least] = [null, 16];
    for (const node of pointer ? [...(this.stations ?? []), ...(this.devices ?? [])] : []) {
      // A station wins against the crowd around it.
      const distance = Math.hypot(node.spot[0] - pointer[0], node.spot[1] - pointer[1]);
      const handicap = node.kind === "station" ? -5 : 0;
      if (distance + handicap < least) [found, least] = [node, distance + handicap];
    }
    const tip = byId("tip");
    tip.hidden = !found;
    if (!found) return;
    tip.textContent = this.describe(found).join("\n");
    const [x, y] = pointer;
    tip.style.left = `${x + 16 + tip.offsetWidth > this.view.width ? x - 16 - tip.offsetWidth : x + 16}px`;
    tip.style.top = `${Math.min(y + 12, this.view.height - tip.offsetHeight)}px`;
  }

  describe(node) {
    const { kind, index, column, layer } = node;
    let rest = index;
    const group = this.data.groups[kind].find(({ size }) => (rest -= size) < 0);
    const [x, y] = this.points(kind).slice(2 * column, 2 * column + 2);
    const name = `${kind === "station" ? `${layer.tier} ` : ""}${kind} ${index} (${group.name})`;
    return [name, `x ${x.toFixed(1)} m, y ${y.toFixed(1)} m`, ...group.facts, ...this.details(node)];
  }

  points(kind) {
    return this.data[`${kind}s`];
  }

  details({ kind, index }) {
    const { data } = this;
    if (kind === "station") {
      const devices = this.nearest.filter((station) => station === index).length;
      return [
        data.helpers[index] && `D2D helpers: ${data.helpers[index]}`,
        devices && `devices to which it is nearest: ${devices}`,
      ].filter(Boolean);
    }
    if (!(index in this.nearest)) return [];
    const [from, to] = [this.view.at(data.devices, index), this.station(this.nearest[index])];
    const metres = Math.hypot(from[0] - to[0], from[1] - to[1]) / this.view.scale;
    return [`${metres.toFixed(0)} m from station ${this.nearest[index]}`];
  }
}
