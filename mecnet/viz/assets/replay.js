// The map over time.
const [UPLOAD, RELAY, SERVE] = [0, 1, 2];

class Replay extends NetworkMap {
  constructor(data) {
    super(data);
    this.last = data.replay.slots.length - 1;
    this.timer = null;
    byId("play").onclick = () => this.play(!this.timer);
    byId("speed").onchange = () => this.play(Boolean(this.timer));
    byId("scrub").oninput = (event) => this.seek(Number(event.target.value));
    const [first, end] = data.replay.span;
    const stride = this.last ? data.replay.slots[1] - first : 1;
    for (const line of document.querySelectorAll(".timeline")) {
      line.onclick = (event) => {
        const part = (event.clientX - line.getBoundingClientRect().left) / line.clientWidth;
        this.seek(Math.max(Math.min(Math.round((part * (end - first)) / stride), this.last), 0));
      };
    }
    byId("now").hidden = false;
    this.go(0);
  }

  seek(frame) {
    this.play(false);
    this.go(frame);
  }

  play(on) {
    clearInterval(this.timer);
    this.timer = null;
    byId("play").textContent = on ? "Pause" : "Play";
    if (!on) return;
    if (this.frame === this.last) this.go(0);
    const step = () => (this.frame < this.last ? this.go(this.frame + 1) : this.play(false));
    this.timer = setInterval(step, 1000 / byId("speed").value);
  }

  go(frame) {
    const { replay } = this.data;
    const fields = (table) => Object.fromEntries(Object.entries(table).map(([name, all]) => [name, all[frame]]));
    Object.assign(this, { frame, now: { device: fields(replay.device), station: fields(replay.station) } });
    const [slot, [first, end]] = [replay.slots[frame], replay.span];
    const digits = Math.max(Math.ceil(-Math.log10(replay.slot_s) - 1e-9), 0);
    byId("scrub").value = frame;
    byId("clock").textContent = `${(slot * replay.slot_s).toFixed(digits)} s, slot ${slot}`;
    for (const cursor of document.querySelectorAll(".timeline i")) {
      cursor.style.left = `${(100 * (slot - first)) / (end - first)}%`;
    }
    this.tally();
    this.view.redraw();
  }

  tally() {
    const { device, station } = this.now;
    const sum = (values) => values.reduce((total, value) => total + value, 0);
    const mean = (values) => values.length && `${Math.round(sum(values) / values.length)} %`;
    const rows = {
      "Computing locally": `${sum(device.computing)}`,
      Offloading: `${device.server.filter((index) => index >= 0).length}`,
      "Tasks dropped": `${sum(device.dropped)}`,
      "Mean device battery": mean(device.battery.filter((percent) => percent >= 0)),
      "Mean server load": mean(station.load),
      "Idle helpers": sum(this.data.helpers) && `${sum(station.idle_helpers)} of ${sum(this.data.helpers)}`,
      "Failed stations": this.fails && `${sum(station.failed)}`,
    };
    const cell = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
    const known = Object.entries(rows).filter(([, value]) => value);
    byId("now").replaceChildren(...known.flatMap(([name, value]) => [cell("dt", name), cell("dd", value)]));
  }

  fillLegend() {
    const { device, station } = this.data.replay;
    const charged = (table) => table.battery[0].some((percent) => percent >= 0);
    this.fails = station.failed.some((frame) => frame.includes(1));
    for (const layer of this.data.layers) {
      // Where a device's colour tells its charge, it cannot tell its group.
      const onBattery = (index, column) => this.layerOf.device[index] === layer && device.battery[0][column] >= 0;
      this.layerEntry(device.index.some(onBattery) ? Object.assign(layer, { colour: batteryColour(100) }) : layer);
    }
    if (charged(device)) {
      const dots = (pen) => [0, 50, 100].forEach((level, i) => mark(pen, "device", [5 + 9 * i, 11], 4.5, batteryColour(level)));
      this.entry("battery: empty, half, full", dots);
    }
    if (charged(station)) this.entry("station's battery", (pen) => battery(pen, MIDDLE, 22, 70));
    this.entry("computing locally", (pen) => ring(pen, MIDDLE, 7.5, 1, INKS.text, 1.8), "computing");
    this.entry("dropped a task", (pen) => cross(pen, MIDDLE, 4), "drops");
    if (!station.index.length) return;
    this.entry("uploading", (pen) => stroke(pen, ACROSS, INKS.upload, 2.4), "uploads");
    if (this.data.backhaul.length) this.entry("relaying", (pen) => stroke(pen, ACROSS, INKS.backhaul, 2.8), "relays");
    this.entry("rest of a task's route", (pen) => stroke(pen, ACROSS, INKS.held, 1.4, [4, 3]), "routes");
    this.entry("server load", (pen) => gauge(pen, MIDDLE, 8.5, 65));
    if (this.data.helpers.some(Boolean)) {
      this.entry("helper: idle, engaged", (pen) => helpers(pen, [14, 111], 100, 5.5, 2, 1), "helpers");
    }
    if (this.fails) {
      this.entry("failed station", (pen) => {
        mark(pen, "macro", MIDDLE, 8, INKS.off);
        cross(pen, MIDDLE, 6);
      });
    }
    this.coverageEntry();
  }

  points(kind) {
    const { tracks } = this.data.replay;
    return kind === "device" ? (tracks[this.frame] ?? tracks[0]) : this.data.stations;
  }

  cellColour(station) {
    return this.now?.station.failed[station] ? "#d9dbe0" : super.cellColour(station);
  }

  paint() {
    const { data, view } = this;
    const slot = data.replay.slots[this.frame];
    const exists = ({ column }) => data.replay.lifetimes[column][0] <= slot && slot < data.replay.lifetimes[column][1];
    this.devices = this.inSight("device", this.points("device"), data.replay.device.index).filter(exists);
    this.stations = this.inSight("station", data.stations);
    const shrink = view.shrink(data.replay.device.index.length, 40);
    this.sizeStations(10);
    this.paintCells();
    this.paintRoutes(shrink);
    const painters = [
      () => this.devices.forEach((node) => this.paintDevice(node, 7 * shrink)),
      () => this.stations.forEach((node) => this.paintStation(node)),
    ];
    // A crowd must not hide a station, nor a station one of a few devices.
    for (const paint of this.devices.length > 50 ? painters : painters.reverse()) paint();
    this.numberStations(1.7);
    this.point(this.pointer);
  }

  paintRoutes(shrink) {
    const { access, server, stage } = this.now.device;
    const paths = { uploads: [], relays: [], routes: [] };
    for (const { column, spot } of this.devices.filter(({ column }) => server[column] >= 0)) {
      const [first, last] = [this.station(access[column]), this.station(server[column])];
      paths[stage[column] === UPLOAD ? "uploads" : "routes"].push([spot, first]);
      if (access[column] !== server[column]) paths[stage[column] === RELAY ? "relays" : "routes"].push([first, last]);
    }
    for (const key of this.hidden) if (typeof key === "string") paths[key] = [];
    stroke(this.pen, paths.routes, INKS.held, 1.4 * shrink, [4, 3]);
    stroke(this.pen, paths.uploads, INKS.upload, 2.4 * shrink);
    stroke(this.pen, paths.relays, INKS.backhaul, 2.8 * shrink);
  }

  paintDevice({ column, spot, layer }, radius) {
    const [pen, now] = [this.pen, this.now.device];
    const level = now.battery[column];
    mark(pen, "device", spot, radius, level < 0 ? layer.colour : batteryColour(level));
    if (level >= 0 && radius > 6) battery(pen, [spot[0], spot[1] + 2.4 * radius], 2.5 * radius, level);
    if (now.computing[column] && !this.hidden.has("computing")) {
      ring(pen, spot, 1.35 * radius, 1, INKS.text, radius / 4);
    }
    if (now.dropped[column] && !this.hidden.has("drops")) {
      cross(pen, [spot[0] + 1.7 * radius, spot[1] - 1.7 * radius], 0.65 * radius);
    }
  }

  paintStation({ index, spot, layer, radius }) {
    const [pen, now] = [this.pen, this.now.station];
    gauge(pen, spot, 1.7 * radius, now.load[index]);
    mark(pen, layer.tier, spot, radius, now.failed[index] ? INKS.off : layer.colour);
    if (now.failed[index]) cross(pen, spot, 1.2 * radius);
    if (now.battery[index] >= 0) battery(pen, [spot[0], spot[1] + 2.8 * radius], 2.6 * radius, now.battery[index]);
    if (!this.hidden.has("helpers")) {
      helpers(pen, spot, 2.8 * radius, 0.58 * radius, this.data.helpers[index], now.idle_helpers[index]);
    }
  }

  details({ kind, column }) {
    const now = Object.fromEntries(Object.entries(this.now[kind]).map(([name, all]) => [name, all?.[column]]));
    const lines = [now.battery >= 0 && `charged to ${now.battery} %`];
    if (kind === "station") {
      const count = this.data.helpers[column];
      lines.push(now.failed ? "failed" : `server load ${now.load} %`, count && `idle helpers: ${now.idle_helpers} of ${count}`);
    } else {
      const doing = { [UPLOAD]: "uploading for", [RELAY]: "relayed to", [SERVE]: "served by" }[now.stage];
      const via = now.access === now.server ? "" : ` through station ${now.access}`;
      lines.push(
        now.computing && "computing locally",
        now.server >= 0 && `${doing ?? "result returning from"} station ${now.server}${via}`,
        now.waiting && `tasks waiting: ${now.waiting}`,
        now.dropped && `tasks dropped in this slot: ${now.dropped}`,
      );
    }
    return lines.filter(Boolean);
  }
}
