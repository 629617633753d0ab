// Builds elements and brings the document up to date. Text only ever becomes text nodes.

const SVG_TAGS = new Set(["svg", "path", "rect", "circle"]);
const HANDLERS = ["onclick", "onsubmit", "onchange", "onkeydown", "onpointermove", "onpointerleave"];

/** `h("p.note", {title}, ...children)`. The attributes may be left out, and so may any child. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "class") classes.push(value || "");
    else if (HANDLERS.includes(name)) node[name] = value;
    else if (value !== false && value != null) setAttribute(node, name, value === true ? "" : value);
  }
  if (classes.length) node.setAttribute("class", classes.join(" ").trim());
  node.append(...present(children));
  return node;
}

function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false);
}

function setAttribute(node, name, value) {
  // The policy forbids style attributes, but not the style object.
  if (name === "style") node.style.cssText = value;
  else node.setAttribute(name, value);
}

/** Make `parent` hold `children`, keeping the nodes that are there, and so focus, scrolling and typed text. */
function show(parent, ...children) {
  const wanted = present(children);
  const keys = new Set(wanted.map(keyOf));
  for (const old of [...parent.childNodes]) if (!keys.has(keyOf(old))) old.remove();
  wanted.forEach((node, index) => {
    const here = parent.childNodes[index] ?? null;
    let old = here;
    while (old && keyOf(old) !== keyOf(node)) old = old.nextSibling;
    if (old !== here || !old) parent.insertBefore(old ?? node, here);
    if (old) revise(old, node);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function keyOf(node) {
  return `${node.nodeName} ${node.classList?.[0] ?? ""} ${node.id ?? ""}`;
}

function revise(old, node) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== node.data) old.data = node.data;
    return;
  }
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) {
    if (old.getAttribute(name) !== value) setAttribute(old, name, value);
  }
  for (const name of HANDLERS) old[name] = node[name];
  show(old, [...node.childNodes]);
}

/** Buttons of which one is pressed. `options` maps values to labels. */
function choices(label, options, chosen, choose) {
  const button = ([value, text]) =>
    h("button", { "aria-pressed": String(value === chosen), onclick: () => choose(value) }, text);
  return h("div.choices", { role: "group", "aria-label": label }, Object.entries(options).map(button));
}

function meter(share, kind) {
  return h("span.meter", { class: kind }, h("i", { style: `width:${Math.min(100, 100 * share)}%` }));
}

function panel(title, hint, ...body) {
  return h("section.panel", h("h3", title), hint && h("p.hint", hint), body);
}
