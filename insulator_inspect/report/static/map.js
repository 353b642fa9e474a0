// Towers, flight path and the listed strings. There is no base map, so it needs no internet and tells nobody the place.
import { element } from "./dom.js";

const MOST_NAMES = 40;
const MOST_CIRCLES = 300;
const WIDE_ZOOM = 19;

const colours = new Map();
function colour(name) {
  if (!colours.has(name)) {
    const probe = document.body.appendChild(element("i", { className: name }));
    colours.set(name, getComputedStyle(probe).getPropertyValue("--colour").trim() || "#9aa5b1");
    probe.remove();
  }
  return colours.get(name);
}

const Square = L.CircleMarker.extend({
  _updatePath() {
    const [canvas, { x, y }, half] = [this._renderer, this._point, this._radius];
    if (!canvas._drawing) return;
    canvas._ctx.beginPath();
    canvas._ctx.rect(x - half, y - half, 2 * half, 2 * half);
    canvas._fillStroke(canvas._ctx, this);
  },
});

export class LineMap {
  #markers = new Map();
  #towers = [];
  #framed = false;

  constructor(box, onString, onTower) {
    const options = { maxZoom: 23, zoomSnap: 0.25, keyboard: false, attributionControl: false, trackResize: false };
    this.map = L.map(box, { ...options, preferCanvas: true }).setView([0, 0], 2);
    L.control.scale({ imperial: false }).addTo(this.map);
    this.path = L.polyline([], { color: "#7fa6d4", weight: 2, interactive: false }).addTo(this.map);
    this.towers = L.featureGroup().on("click", (event) => onTower(event.propagatedFrom.options.name)).addTo(this.map);
    this.strings = L.featureGroup().on("click", (event) => onString(event.propagatedFrom.options.string.id)).addTo(this.map);
    this.details = L.layerGroup().addTo(this.map);
    this.ring = L.circleMarker([0, 0], { radius: 9, color: "#1d5fa8", weight: 2, fill: false, interactive: false });
    this.map.on("moveend", () => this.#drawDetails());
    new ResizeObserver(() => this.map.invalidateSize()).observe(box);
  }

  showLine({ towers, path }) {
    this.path.setLatLngs(path);
    if (JSON.stringify(towers) === JSON.stringify(this.#towers)) return;
    this.#towers = towers;
    this.towers.clearLayers();
    for (const [name, latitude, longitude, state] of towers) {
      const style = { radius: 4, color: "#1b2430", weight: 1, fillColor: colour(state), fillOpacity: 1 };
      new Square([latitude, longitude], { ...style, name }).addTo(this.towers).bringToBack();
    }
    this.#drawDetails();
  }

  showStrings(strings) {
    const wanted = new Set(strings.filter((string) => string.position));
    for (const [string, marker] of this.#markers) {
      if (!wanted.delete(string)) {
        this.strings.removeLayer(marker);
        this.#markers.delete(string);
      }
    }
    // The head of the list is drawn last, and so on top.
    for (const string of [...wanted].reverse()) {
      const fillColor = colour(string.state === "rejected" ? "rejected" : (string.severity ?? "clear"));
      const style = { radius: 5, color: "#fff", weight: 1, fillColor, fillOpacity: 1 };
      this.#markers.set(string, L.circleMarker(string.position, { ...style, string }).addTo(this.strings));
    }
    this.#drawDetails();
  }

  // Shows the whole flight, once; after that the view is the reviewer's.
  frameOnce() {
    if (!this.#framed) this.#frame();
  }

  // Goes close enough to the selected string to see its error circle, or back out to the whole flight.
  toggleCloseUp(string) {
    const close = string?.position && L.latLng(string.position).toBounds(Math.max(15, 3 * string.error_m));
    if (close && this.map.getZoom() < this.map.getBoundsZoom(close)) this.map.fitBounds(close, { animate: false });
    else this.#frame();
  }

  #frame() {
    const bounds = this.strings.getBounds().extend(this.path.getBounds());
    // The list may hold a whole grid, so only the towers around the flight count.
    const around = bounds.isValid() && bounds.pad(0.5);
    const towers = this.#towers.map((tower) => tower.slice(1, 3));
    for (const tower of towers) if (!around || around.contains(tower)) bounds.extend(tower);
    this.#framed = bounds.isValid();
    this.map.getContainer().classList.toggle("blank", !this.#framed);
    if (this.#framed) this.map.fitBounds(bounds, { padding: [30, 30], maxZoom: WIDE_ZOOM, animate: false });
  }

  select(string) {
    if (!string?.position) return void this.ring.remove();
    this.ring.setLatLng(string.position).addTo(this.map).bringToFront();
    if (this.#framed) this.map.panInside(string.position, { padding: [20, 20], animate: false });
  }

  // Names and error circles are drawn only where they can be read.
  #drawDetails() {
    this.details.clearLayers();
    const view = this.map.getBounds();
    const towers = this.towers.getLayers().filter((tower) => view.contains(tower.getLatLng()));
    const taken = [];
    for (const tower of towers) {
      const point = this.map.latLngToContainerPoint(tower.getLatLng());
      const isClear = (other) => Math.abs(other.x - point.x) > 7 * tower.options.name.length + 16 || Math.abs(other.y - point.y) > 20;
      if (taken.length < MOST_NAMES && taken.every(isClear)) {
        taken.push(point);
        const label = { permanent: true, direction: "top", offset: [0, -8], content: element("span", {}, tower.options.name) };
        this.details.addLayer(L.tooltip(tower.getLatLng(), label));
      }
    }
    const pixel_m = view.getNorthWest().distanceTo(view.getSouthWest()) / this.map.getSize().y;
    const wide = [...this.#markers].filter(([string]) => string.error_m > 5 * pixel_m && view.contains(string.position));
    for (const [string, marker] of wide.slice(-MOST_CIRCLES)) {
      const style = { color: marker.options.fillColor, weight: 1, fillOpacity: 0.1, interactive: false };
      L.circle(string.position, { ...style, radius: string.error_m }).addTo(this.details).bringToBack();
    }
  }
}
