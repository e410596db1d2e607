// The second half of a double click, tap or key press would make whatever move has taken the
// place of the first. It is stopped here, before any other handler sees it.
"use strict";

const REPEAT_MS = 500;
const REPEAT_PIXELS = 30;

let lastGesture = null;

// A handler that acts on the game calls this. Picking a card does not, so it may be repeated at once.
function forbidRepeat() {
  if (lastGesture) lastGesture.hasActed = true;
}

// The browser counts a mouse's clicks, but need not count a finger's taps.
function isSecondOf(first, event) {
  if (event.type !== first.type) return false;
  if (event.type === "keydown") return event.key === first.key;
  return event.detail > 1 || (event.pointerType !== "mouse" && Math.hypot(event.x - first.x, event.y - first.y) < REPEAT_PIXELS);
}

function stopRepeat(event) {
  if (event.type === "click" && !event.detail) return; // A key made it, and the key was checked.
  const isSoon = lastGesture?.hasActed && (event.repeat || Date.now() - lastGesture.at < REPEAT_MS);
  if (isSoon && isSecondOf(lastGesture.event, event)) {
    event.stopImmediatePropagation();
    event.preventDefault();
  } else {
    lastGesture = { event, at: Date.now(), hasActed: false };
  }
}

addEventListener("click", stopRepeat, { capture: true });
addEventListener("keydown", stopRepeat, { capture: true });
