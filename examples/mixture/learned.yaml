# As paper.yaml, but the 20 weights, the variance and the noise are left out, and so learned.
mean: "2 + exp(-(x1/0.4)^2) + 0.5*(x3 - x4)"
trend: none
kernel:
  operator: {order: 15}
density: {width: 1}
