export const $ = (selector) => document.querySelector(selector);

// Children go in as nodes or as text, never as HTML: names and comments come from users.
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const badge = (name) => element("span", { className: `badge ${name}` }, name);
export const labelText = (label) => label.replaceAll("_", " ");
export const pictureUrl = (name) => `pictures/${name.split("/").map(encodeURIComponent).join("/")}`;
