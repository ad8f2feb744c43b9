"""GPyTorch's side of race.py: an exact model in double precision, under its default settings for solves."""

import warnings
from pathlib import Path
from typing import Any

import gpytorch
import numpy as np
import torch
from gpytorch.kernels import MaternKernel, RBFKernel, ScaleKernel

from peers import RHO, RIDGE, Array, Predictor, in_chunks, read_xy


class Model(gpytorch.models.ExactGP):  # type: ignore[misc]
    def __init__(self, path: Path, kernel: Any, noise: float) -> None:
        warnings.simplefilter("ignore")
        self.x, self.y = map(torch.from_numpy, read_xy(path))
        super().__init__(self.x, self.y, gpytorch.likelihoods.GaussianLikelihood())
        self.kernel = kernel
        self.double().likelihood.noise = noise

    def forward(self, x: Any) -> Any:
        return gpytorch.distributions.MultivariateNormal(x.new_zeros(len(x)), self.kernel(x))

    def means(self, z: Array) -> Array:
        with torch.no_grad(), gpytorch.settings.skip_posterior_variances():
            return in_chunks(lambda some: self(torch.from_numpy(some)).mean.numpy(), z, 500)

    def solved(self) -> Predictor:
        """The weights are found by the first prediction."""
        self.eval().means(self.x[:1].numpy() + 1)
        return self.means


def gaussian(path: Path) -> Model:
    return Model(path, RBFKernel().double().initialize(lengthscale=(2 * RHO) ** -0.5), RIDGE)


def fit(path: Path) -> Predictor:
    return gaussian(path).solved()


def rough(path: Path) -> Predictor:
    return Model(path, MaternKernel(1.5).double().initialize(lengthscale=1.0), 0.01).solved()


def learn(path: Path) -> Predictor:
    """Takes the 50 steps of Adam that GPyTorch's tutorial does."""
    model = Model(path, ScaleKernel(MaternKernel(2.5, ard_num_dims=read_xy(path)[0].shape[1])), 0.1)
    evidence = gpytorch.mlls.ExactMarginalLogLikelihood(model.likelihood, model)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.1)
    for _ in range(50):
        optimizer.zero_grad()
        (-evidence(model(model.x), model.y)).backward()
        optimizer.step()
    return model.solved()


def sd(path: Path) -> Predictor:
    """Keeps the inverse of the whole Cholesky factor, so that the sds are exact."""
    model = gaussian(path).eval()

    def chunk(z: Array) -> Array:
        with torch.no_grad(), gpytorch.settings.fast_pred_var(), gpytorch.settings.max_cholesky_size(len(model.x)):
            posterior = model(torch.from_numpy(z))
            return np.c_[posterior.mean, posterior.stddev]

    chunk(model.x[:1].numpy() + 1)
    return lambda z: in_chunks(chunk, z, 1000)
