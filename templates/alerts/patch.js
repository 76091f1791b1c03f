// Changes only what differs, so that scroll, focus, selection and opened panels stay as they were.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  if (old.hasAttribute("data-keep")) return;
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (name !== "open" && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  patchChildren(old, fresh);
}

// A child is matched by its key, or else with the next of its kind, so that a new paragraph displaces nothing.
function kindOf(node) {
  return `${node.nodeName} ${node.id || node.dataset?.key || node.hasAttribute?.("data-keep") || ""}`;
}

function patchChildren(old, fresh) {
  const spare = new Map();
  for (const child of [...old.childNodes].reverse()) {
    const kind = kindOf(child);
    if (!spare.has(kind)) spare.set(kind, []);
    spare.get(kind).push(child);
  }
  const wanted = [...fresh.childNodes].map((child) => {
    const match = spare.get(kindOf(child))?.pop();
    if (match) patch(match, child);
    return match || child;
  });
  for (const child of [...spare.values()].flat()) child.remove();
  // Text gives way to elements, as moving an element would take its focus and its scroll anchor away.
  let next = old.firstChild;
  for (const child of wanted) {
    while (child.nodeType === Node.ELEMENT_NODE && next && next.nodeType !== Node.ELEMENT_NODE) {
      const passed = next;
      next = next.nextSibling;
      passed.remove();
    }
    if (child === next) next = next.nextSibling;
    else old.insertBefore(child, next);
  }
}

// A race may move on the board, and the focus goes with its link.
function update(selector, page) {
  const [region, fresh] = [document.querySelector(selector), page.querySelector(selector)];
  if (!region || !fresh) return;
  const focused = region.contains(document.activeElement) && document.activeElement;
  const link = focused && focused.getAttribute("href");
  const top = focused && focused.getBoundingClientRect().top;
  patch(region, fresh);
  if (!focused) return;
  // A browser holds the top of the screen still, so a part above that grows would push away the control in use.
  if (!link && focused.isConnected && top >= 0 && top < innerHeight) {
    scrollBy(0, focused.getBoundingClientRect().top - top);
  }
  const same = focused.isConnected && focused.getAttribute("href") === link;
  const target = same ? focused : link && region.querySelector(`a[href="${CSS.escape(link)}"]`);
  if (target && target !== document.activeElement) target.focus({ preventScroll: true });
}
