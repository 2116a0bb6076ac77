// @ts-check
// Cache rewrites by cause.

/** @param {Page} page */
function rewritesSection({ result, text }) {
  const causes = result.cache_rewrites, most = largest(causes.map((c) => c.cost_usd));
  return card('rewrites',
    titleRow('Cache rewrites', 'measured'),
    lede(text.rewrites, most > 0),
    most > 0 && [
      h('ul', 'causes', causes.map((c, i) => h('li', '',
        h('div', 'pair', h('span', '', h('b', '', c.cause), h('span', 'faint', ` ${plural(c.calls, 'call')}, ${tokens(c.tokens)} tokens`)), h('b', '', usd(c.cost_usd))),
        h('div', { class: 'track', title: `${usd(c.avoidable_usd)} was avoidable` },
          stretch(0, c.cost_usd / most, 'var(--band-8)'), stretch(0, c.avoidable_usd / most, 'var(--warn-fill)')),
        h('p', 'note', text.remedies[i])))),
      h('ul', 'legend foot', h('li', '', swatch('var(--warn-fill)'), 'avoidable'), h('li', '', swatch('var(--band-8)'), 'would have been paid anyway')),
    ]);
}
