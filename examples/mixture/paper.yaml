# The paper's own settings: order 15, its weights, density weighting, exact data and no trend.
# The paper asks for a prior model but gives none. This one is a rough guess at the plant.
mean: "2 + exp(-(x1/0.4)^2) + 0.5*(x3 - x4)"
trend: none
kernel:
  operator:
    order: 15
    variance: 1
    weights: {
      x1: 0.1, x2: 0.1, x3: 0.1, x4: 0.1, x5: 0.1,
      x6: 0.2, x7: 0.2, x8: 0.2, x9: 0.2, x10: 0.2, x11: 0.2, x12: 0.2, x13: 0.2,
      x14: 0.2, x15: 0.2, x16: 0.2, x17: 0.2, x18: 0.2, x19: 0.2, x20: 0.2}
density: {width: 1}
noise: {sd: 0}
