"""BoTorch's side of optimize.py: its default models, and the acquisitions and settings that its tutorials use."""

import warnings
from typing import Any

import torch
from botorch import acquisition, fit_gpytorch_mll, models, optim
from botorch.acquisition.multi_objective.logei import qLogNoisyExpectedHypervolumeImprovement
from botorch.sampling import SobolQMCNormalSampler
from gpytorch.mlls import ExactMarginalLogLikelihood, SumMarginalLogLikelihood

from optimize_problems import Array, Problem


class BoTorch:
    """It maximizes, so it is given the results with their signs changed."""

    def __init__(self, problem: Problem, seed: int) -> None:
        warnings.simplefilter("ignore")
        torch.set_num_threads(1)
        torch.manual_seed(seed)
        self.problem = problem

    def explore(self, u: Array, y: Array) -> Array:
        x, values = torch.tensor(u), -torch.tensor(y)
        return self.maximize(self.improvement(self.fit(x, values), x, values))

    def recommend(self, u: Array, y: Array) -> Array:
        return self.maximize(acquisition.PosteriorMean(self.fit(torch.tensor(u), -torch.tensor(y))))

    def fit(self, x: Any, values: Any) -> Any:
        if values.shape[1] > 1:
            model = models.ModelListGP(*(models.SingleTaskGP(x, column) for column in values.split(1, dim=1)))
            fit_gpytorch_mll(SumMarginalLogLikelihood(model.likelihood, model))
            return model
        model = (
            models.MixedSingleTaskGP(x, values, cat_dims=[-1])
            if self.problem.levels
            else models.SingleTaskGP(x, values)
        )
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        return model

    def improvement(self, model: Any, x: Any, values: Any) -> Any:
        sampler = SobolQMCNormalSampler(torch.Size([128]))
        if self.problem.reference:
            corner = [-worst for worst in self.problem.reference]
            return qLogNoisyExpectedHypervolumeImprovement(model, corner, x, sampler=sampler, prune_baseline=True)
        if self.problem.noise:
            return acquisition.qLogNoisyExpectedImprovement(model, x, sampler=sampler)
        if values.shape[1] == 1:
            return acquisition.LogExpectedImprovement(model, values.max())
        feasible = values[(values[:, 1:] >= 0).all(1), 0]
        record = feasible.max() if len(feasible) else values[:, 0].min()
        limits = dict.fromkeys(range(1, values.shape[1]), (0.0, None))
        return acquisition.analytic.LogConstrainedExpectedImprovement(model, record, 0, limits)

    def maximize(self, function: Any) -> Array:
        bounds = torch.tensor([[0.0], [1.0]], dtype=torch.double).repeat(1, self.problem.inputs)
        settings = {"q": 1, "num_restarts": 10, "raw_samples": 512}
        if not self.problem.levels:
            return optim.optimize_acqf(function, bounds, **settings)[0].numpy()
        bounds[1, -1] = self.problem.levels - 1
        levels = [{self.problem.inputs - 1: float(level)} for level in range(self.problem.levels)]
        return optim.optimize_acqf_mixed(function, bounds, fixed_features_list=levels, **settings)[0].numpy()
