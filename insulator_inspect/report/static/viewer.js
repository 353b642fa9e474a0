// A picture that zooms and pans, with boxes on it. Its coordinates are the source frame's pixels.
import { element, pictureUrl } from "./dom.js";

const bounds = ([x0, y0, x1, y1]) => L.latLngBounds([-y0, x0], [-y1, x1]);

export class Viewer {
  #name = null;
  #region = null;

  // `onBox` gets a box that was dragged with Shift held.
  constructor(box, onBox) {
    const still = { zoomAnimation: false, fadeAnimation: false, keyboard: false, trackResize: false };
    const options = { crs: L.CRS.Simple, minZoom: -8, maxZoom: 5, zoomSnap: 0, attributionControl: false };
    this.map = L.map(box, { ...options, ...still, boxZoom: false }).setView([0, 0], 0);
    this.picture = L.layerGroup().addTo(this.map);
    this.boxes = L.layerGroup().addTo(this.map);
    this.map.on("mousedown", (event) => event.originalEvent.shiftKey && this.#name && this.#drag(event.latlng, onBox));
    new ResizeObserver(() => this.#fit()).observe(box);
  }

  show(name, region, boxes = []) {
    this.map.getContainer().classList.toggle("blank", !name);
    if (name !== this.#name) {
      [this.#name, this.#region] = [name, region];
      this.picture.clearLayers();
      if (name) this.picture.addLayer(L.imageOverlay(pictureUrl(name), bounds(region), { pane: "tilePane" }));
      this.#fit();
    }
    this.boxes.clearLayers();
    for (const { box, text, faint } of name ? boxes : []) {
      const line = faint ? { color: "#fff", weight: 1, dashArray: "4" } : { color: "#ffd60a", weight: 2 };
      this.boxes.addLayer(L.rectangle(bounds(box), { ...line, fill: false, interactive: false }));
      const label = { permanent: true, direction: "right", content: element("span", {}, text) };
      if (text) this.boxes.addLayer(L.tooltip(bounds(box).getNorthEast(), label));
    }
  }

  // Zooms about the first box, which is what the reviewer wants to see.
  zoom(steps) {
    const box = this.boxes.getLayers()[0];
    const centre = steps > 0 && box ? box.getBounds().getCenter() : this.map.getCenter();
    this.map.setView(centre, this.map.getZoom() + steps, { animate: false });
  }

  #fit() {
    this.map.invalidateSize({ animate: false });
    if (this.#name) this.map.fitBounds(bounds(this.#region), { animate: false });
  }

  #drag(start, onBox) {
    const outline = L.rectangle([start, start], { color: "#fff", weight: 2, dashArray: "4" }).addTo(this.map);
    const stretch = (event) => outline.setBounds([start, this.map.mouseEventToLatLng(event)]);
    const finish = () => {
      removeEventListener("mousemove", stretch);
      const box = outline.remove().getBounds();
      if (box.getWest() < box.getEast()) onBox([box.getWest(), -box.getNorth(), box.getEast(), -box.getSouth()]);
    };
    addEventListener("mousemove", stretch);
    addEventListener("mouseup", finish, { once: true });
  }
}
