// Keeping a part of the dashboard still while it is being read, and saying so.
"use strict";

// A mouse that has not moved for this long has been left there, as on a wall's screen.
const MOUSE_ABANDONED_MS = 20000;

class Hold {
  #panel;
  #otherReason;
  #notice = element("span", "held");
  #lastMouseMove = -Infinity;

  /**
   * Selecting any of the panel's text holds it, and so does a mouse on `mouseArea`.
   * @param {HTMLElement} panel
   * @param {{mouseArea?: HTMLElement, otherReason?: () => string}} options
   */
  constructor(panel, { mouseArea, otherReason = () => "" } = {}) {
    this.#panel = panel;
    this.#otherReason = otherReason;
    this.#notice.role = "status";
    panel.prepend(this.#notice);
    document.addEventListener("selectionchange", () => this.review());
    for (const type of ["pointermove", "pointerleave"]) {
      mouseArea?.addEventListener(type, ({ pointerType }) => {
        const isOver = type === "pointermove" && pointerType === "mouse";
        this.#lastMouseMove = isOver ? performance.now() : -Infinity;
        this.review();
      });
    }
  }

  /** Returns whether the panel must stay as it is, and has its notice say so. */
  review() {
    const reason = this.#reason();
    showText(this.#notice, reason && `Paused display: ${reason}`);
    return reason !== "";
  }

  #reason() {
    const selection = getSelection();
    if (!selection.isCollapsed && selection.containsNode(this.#panel, true)) {
      return "text is selected";
    }
    const hasMouse = performance.now() - this.#lastMouseMove < MOUSE_ABANDONED_MS;
    return this.#otherReason() || (hasMouse ? "the mouse is on it" : "");
  }
}
