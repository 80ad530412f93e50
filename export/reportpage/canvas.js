// What the two drawings share.

/** @param {string} id @returns {any} */
const byId = (id) => document.getElementById(id);

/** @param {number} share @returns {string} a percentage that is 100 or 0 only when it is exactly that */
const percent = (share) => `${share > 1 - 1e-9 ? 100 : share > 0 ? Math.min(99, Math.max(1, Math.round(100 * share))) : 0}%`;

/** @param {number} n @param {string} noun @returns {string} */
const quantity = (n, noun) => `${n.toLocaleString('en')} ${noun}${n === 1 ? '' : 's'}`;

/** The style sheet's colours in the current scheme, as "rgb(r, g, b)". @type {Record<string, string>} */
const theme = {};

function readTheme() {
  const probe = document.body.appendChild(document.createElement('i'));
  for (const name of ['card', 'line', 'soft', 'text', 'note', 'accent', 'holds', 'cut', 'side', 'cut-strong', 'failed']) {
    probe.style.color = `var(--${name})`;
    theme[name] = getComputedStyle(probe).color;
  }
  theme.font = getComputedStyle(probe).fontFamily;
  probe.remove();
}

/**
 * Clears a canvas and gives it one pixel for each of the screen's.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height in CSS pixels
 * @returns {CanvasRenderingContext2D} a context that measures in CSS pixels
 */
function freshContext(canvas, width, height) {
  const [w, h] = [width, height].map((length) => Math.max(1, Math.round(length * devicePixelRatio)));
  if (canvas.width !== w || canvas.height !== h) Object.assign(canvas, { width: w, height: h });
  const pen = canvas.getContext('2d');
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

/** Shows text beside the pointer, or nothing if it is empty. @param {MouseEvent} event @param {string} text */
function showTip(event, text) {
  const tip = byId('tip');
  tip.hidden = !text;
  tip.textContent = text;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - 350))}px`;
  tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
}

