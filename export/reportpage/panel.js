// The words beside the drawings. Names reach the page only through textContent.

class Panel {
  static MOST_ROWS = 100;

  /** @param {Plan} plan */
  constructor(plan) {
    this.plan = plan;
    /** The transfer in each row of the list. @type {number[]} */
    this.listed = [];
    this.scrolledTo = '';
    const { count, hops, flits, steps, channels, cut, side } = plan.data;
    for (const number of document.querySelectorAll('.number')) number.textContent = Number(number.textContent).toLocaleString('en');
    byId('use').textContent = percent(hops * flits / plan.capacity / steps);
    byId('map-note').textContent = quantity(channels.length, 'channel');
    byId('position').max = Math.max(0, steps - 1);
    byId('speed').value = steps > 200 ? 30 : steps > 40 ? 8 : steps > 8 ? 2 : 1;
    if (!cut && !side) byId('mark-label')?.remove();
    const fields = byId('follow').elements;
    for (const name of ['origin', 'target']) {
      fields[name].disabled = fields[name].parentElement.hidden = plan[name][0] === NONE;
    }
    fields.chunk.parentElement.hidden = plan.chunk.every((chunk) => chunk === 0) && !(fields.origin.disabled && fields.target.disabled);
    if (count) this.fillForm(0);
  }

  /** @param {number} t the transfer whose message the form shall name */
  fillForm(t) {
    for (const name of ['origin', 'target', 'chunk']) byId('follow').elements[name].value = this.plan[name][t];
  }

  /** @returns {number[]} the transfers of the message that the form names */
  readForm() {
    const { origin, target, chunk } = byId('follow').elements;
    const read = (/** @type {HTMLInputElement} */ field) => (field.disabled ? NONE : field.valueAsNumber);
    return this.plan.transfersOf(read(origin), read(target), read(chunk));
  }

  /** @param {State} state */
  draw(state) {
    const { plan } = this, { unit, steps } = plan.data, { followed } = state;
    byId('position').value = state.step;
    byId('now').textContent = steps ? `${unit} ${state.step} of 0–${steps - 1}` : `no ${unit}s`;
    byId('view-step').ariaPressed = !state.load;
    byId('view-load').ariaPressed = state.load;
    if (byId('mark')) byId('mark').checked = state.mark;
    byId('release').hidden = !followed.length && state.node === NONE;
    this.drawLegend(state);
    if (followed.length) {
      const next = followed.findIndex((t) => plan.step[t] >= state.step), half = Panel.MOST_ROWS / 2;
      const start = Math.max(0, Math.min((next < 0 ? followed.length : next) - half, followed.length - 2 * half));
      this.drawList(plan.messageName(followed[0]), followed, start, state, (t) => `${unit} ${plan.step[t]}`);
      // Scroll to the current step once, and then leave the list to the reader.
      const list = byId('transfers'), row = list.children[next - start], place = `${followed[0]} ${state.step}`;
      if (row && place !== this.scrolledTo) list.scrollTop = row.offsetTop - row.offsetHeight;
      this.scrolledTo = place;
      return;
    }
    let transfers = [...new Set(state.held.map((holding) => holding.transfer))];
    transfers.sort((a, b) => plan.from(a) - plan.from(b) || plan.to(a) - plan.to(b));
    let title = `${unit} ${state.step}`;
    if (state.node !== NONE) {
      transfers = transfers.filter((t) => plan.from(t) === state.node || plan.to(t) === state.node);
      title += ` at node ${plan.name(state.node)}`;
    }
    this.drawList(title, transfers, 0, state, (t) => this.summary(t));
  }

  /** @param {number} t @returns {string} a transfer's length, and its message unless its two ends say it all */
  summary(t) {
    const { plan } = this, { ranks } = plan.data, hops = quantity(plan.route(t).length, 'hop');
    const evident = plan.chunk[t] === 0 && ranks[plan.origin[t]] === plan.from(t) && ranks[plan.target[t]] === plan.to(t);
    return evident ? hops : `${plan.messageName(t)}, ${hops}`;
  }

  /**
   * @param {string} title @param {number[]} transfers @param {number} start the first one to list
   * @param {State} state @param {(t: number) => string} detail
   */
  drawList(title, transfers, start, state, detail) {
    const { plan } = this, list = byId('transfers');
    this.listed = transfers.slice(start, start + Panel.MOST_ROWS);
    byId('list-title').textContent = title;
    byId('list-note').textContent = (this.listed.length < transfers.length ? `${this.listed.length} of ` : '') + quantity(transfers.length, 'transfer');
    while (list.children.length > this.listed.length) list.lastChild.remove();
    while (list.children.length < this.listed.length) {
      const button = list.appendChild(document.createElement('li')).appendChild(document.createElement('button'));
      button.append(...['i', 'b', 'span'].map((tag) => document.createElement(tag)));
      button.value = list.children.length - 1;
    }
    this.listed.forEach((t, row) => {
      const button = list.children[row].firstChild, [dot, ends, note] = button.children;
      button.ariaPressed = state.followed.length > 0 && plan.step[t] === state.step;
      dot.style.background = plan.colour(t);
      ends.textContent = `${plan.name(plan.from(t))} → ${plan.name(plan.to(t))}`;
      note.textContent = (plan.reduces(t) ? 'reduce, ' : '') + detail(t);
    });
  }

  /** @param {State} state */
  drawLegend(state) {
    const { cut, side, layout } = this.plan.data;
    const entries = [
      [state.load, 'load', 'idle to always busy'],
      [!state.load && state.followed.length, 'holds', 'reached by the message'],
      [state.mark && cut, 'cut', 'bottleneck'],
      [state.mark && side, 'side', 'one side of the cut'],
      [layout.missing, 'missing', 'failed link'],
      [layout.wraps, 'none', 'stubs wrap round'],
    ];
    byId('legend').replaceChildren(...entries.filter(([shown]) => shown).map(([, className, words]) => {
      const item = document.createElement('li');
      item.append(Object.assign(document.createElement('i'), { className }), words);
      return item;
    }));
  }
}

