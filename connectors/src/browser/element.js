// Runs in the page, on one element. An answer with `problem` means that nothing was done.

/** @type {(this: Node, task: string, value: string) => Promise<object>} */
// biome-ignore lint/correctness/noUnusedVariables: the browser calls it
async function onElement(task, value) {
  const node = /** @type {any} */ (this.nodeType === Node.TEXT_NODE ? this.parentElement : this);
  const field = node.closest("label")?.control ?? node;
  const changed = () => {
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
    return {};
  };
  const isSecret = field.type === "password";
  if (task === "hide") {
    node.style.setProperty("-webkit-text-security", "disc", "important");
    return {};
  }
  if (task === "read") {
    const shown = node.matches("select") ? [...node.selectedOptions].map((option) => option.label).join(", ") : node.value;
    const isField = node.matches("input, select, textarea");
    return { text: isField ? shown : (node.innerText ?? node.textContent), value: isField ? shown : null, isSecret };
  }
  if (task === "seen") {
    // A styled field is transparent itself.
    for (let one = node.matches("input, select") ? node.parentElement : node; one && one !== document.body; one = one.parentElement) {
      const { opacity, overflowX, overflowY, display, position } = getComputedStyle(one);
      const isFolded = (overflowY !== "visible" && one.clientHeight === 0) || (overflowX !== "visible" && one.clientWidth === 0);
      if (opacity === "0" || (isFolded && !["inline", "contents"].includes(display) && one.offsetParent)) return { isSeen: false };
      if (position === "fixed") break;
    }
    return { isSeen: true };
  }
  if (task === "checked") return { isChecked: field.checked ?? node.ariaChecked === "true" };
  if (!node.isConnected) return { problem: "it has left the page" };
  if (field.matches(":disabled") || node.closest("[aria-disabled=true]")) {
    if (task !== "hover") return { problem: "it is disabled" };
  }
  if (task === "upload" && field.type === "file") return { isFileInput: field === node };
  if (task === "select") {
    if (!field.matches("select")) return { isCustom: true };
    const options = [...field.options].filter((option) => !option.disabled);
    const named = options.filter((option) => option.label.trim().toLowerCase() === value.trim().toLowerCase());
    const found = named.length > 0 ? named : options.filter((option) => option.value === value);
    if (found.length !== 1) return { problem: `it has ${found.length} options "${value}", among ${options.slice(0, 20).map((option) => `"${option.label}"`).join(", ")}` };
    found[0].selected = true;
    return changed();
  }

  node.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  const box = () => [...node.getClientRects()].find((one) => one.width > 0 && one.height > 0);
  const frame = () => new Promise((done) => [requestAnimationFrame(done), setTimeout(done, 100)]);
  await frame();
  const before = box();
  await frame();
  const now = box();
  if (!before || !now) return { problem: "it has no size" };
  if (before.x !== now.x || before.y !== now.y) return { problem: "it is moving" };
  const [x, y] = [now.x + now.width / 2, now.y + now.height / 2];
  const top = node.getRootNode().elementFromPoint(x, y);
  // A styled checkbox lies under its label.
  const isItsLabel = top?.closest("label") && (top.closest("label").control === node || top.parentElement === node.parentElement);
  if (!top || !(node.contains(top) || isItsLabel)) return { problem: top ? `it is covered by a <${top.localName}>` : "it is outside the window" };

  if (task === "fill") {
    const isTypedIn = field.isContentEditable || field.matches("textarea, input:not([type=checkbox], [type=radio], [type=file], [type=submit], [type=button])");
    if (!isTypedIn) return { problem: "it is no field to type in" };
    if (field.readOnly) return { problem: "it is read-only" };
    if (["date", "time", "datetime-local", "month", "week", "color", "range"].includes(field.type)) {
      Reflect.set(HTMLInputElement.prototype, "value", value, field);
      return field.value === value ? { ...changed(), isDone: true } : { problem: `a ${field.type} field does not take that value` };
    }
    field.focus();
    if (field.isContentEditable) getSelection()?.selectAllChildren(field);
    else field.select();
  }
  if (task === "press") field.focus();
  // A case has one tab.
  const opener = node.closest("a[target=_blank]") ?? node.form;
  if (task === "click" && opener?.target === "_blank") opener.target = "_self";
  return { x, y, isSecret, takes: task === "fill" ? field.maxLength : null };
}
