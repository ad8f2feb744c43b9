target: absorption
measures:
  along: {x: [x0, x1], y: [y0, y1]}
