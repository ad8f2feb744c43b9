"""kernfit's jobs, done by others. Each peer takes a CSV file and returns a function that predicts.

That gives means, or for the sd peers a column of means and one of the function's sds.
A "library" peer is the stock call. A "tuned" one is the same job written directly on OpenBLAS and LAPACK.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray
from scipy import linalg, optimize, spatial
from scipy.linalg import blas, lapack
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from threadpoolctl import threadpool_limits

Array = NDArray[Any]
Predictor = Callable[[Array], Array]
Peer = Callable[[Path], Predictor]

RHO, RIDGE = 0.1, 0.03
CORES = os.cpu_count() or 1


def read(path: Path) -> Array:
    return np.column_stack([column.to_numpy() for column in pyarrow.csv.read_csv(path).columns])


def read_xy(path: Path) -> tuple[Array, Array]:
    table = read(path)
    return np.ascontiguousarray(table[:, :-1]), table[:, -1].copy()


def write(path: Path, x: Array, **more: Array) -> None:
    columns = {f"x{i + 1}": np.ascontiguousarray(c) for i, c in enumerate(x.T)} | more
    pyarrow.csv.write_csv(pa.table(columns), path)


def sides(x: Array, rho: float) -> tuple[Array, Array]:
    """Two matrices whose product is -rho times the squared distances."""
    norm = -rho * (x * x).sum(1)[:, None]
    return np.hstack([2 * rho * x, norm, np.ones_like(norm)]), np.hstack([x, np.ones_like(norm), norm])


def gram(a: Array, b: Array, rho: float = RHO) -> Array:
    k = sides(a, rho)[0] @ sides(b, rho)[1].T
    return np.exp(k, out=k)


def factor(x: Array) -> Array:
    left, right = sides(x, RHO)
    k = np.empty((len(x), len(x)))
    for i in range(0, len(x), 128):
        np.exp(left[i : i + 128] @ right[i:].T, out=k[i : i + 128, i:])
    k.flat[:: len(x) + 1] += RIDGE
    return lapack.dpotrf(k.T, lower=1, overwrite_a=1, clean=0)[0]


def fit_library(path: Path) -> Predictor:
    return KernelRidge(kernel="rbf", gamma=RHO, alpha=RIDGE).fit(*read_xy(path)).predict


def fit_tuned(path: Path) -> Predictor:
    x, y = read_xy(path)
    c = lapack.dpotrs(factor(x), y, lower=1)[0]
    return lambda z: gram(z, x) @ c


def rough_library(path: Path) -> Predictor:
    return GaussianProcessRegressor(kernels.Matern(1.0, nu=1.5), alpha=0.01, optimizer=None).fit(*read_xy(path)).predict


def rough_profile(squares: Array) -> Array:
    """Matern 3/2 at three times the squared distances, which it overwrites."""
    r = np.sqrt(np.abs(squares, out=squares), out=squares)
    return (1 + r) * np.exp(-r)


def rough_tuned(path: Path) -> Predictor:
    x, y = read_xy(path)
    left, right = sides(x, -3)
    k = np.empty((len(x), len(x)))
    for top in range(0, len(x), 16):  # strips that stay in the cache
        k[top : top + 16, top:] = rough_profile(left[top : top + 16] @ right[top:].T)
    k.flat[:: len(x) + 1] += 0.01
    c = lapack.dpotrs(lapack.dpotrf(k.T, lower=1, overwrite_a=1, clean=0)[0], y, lower=1)[0]
    return lambda z: rough_profile(sides(z, -3)[0] @ right.T) @ c


def spectrum(x: Array) -> tuple[Array, Array]:
    return linalg.eigh(gram(x, x).T, driver="evd", overwrite_a=True, check_finite=False)


def search_tuned(path: Path) -> Predictor:
    x, y = read_xy(path)
    values, vectors = spectrum(x)
    filters = 1 / (values[:, None] + np.logspace(-5, 1, 50))
    cs = vectors @ (filters * (vectors.T @ y)[:, None])
    vectors *= vectors
    best = ((cs / (vectors @ filters)) ** 2).mean(0).argmin()
    return lambda z: gram(z, x) @ cs[:, best]


def pinv_library(path: Path) -> Predictor:
    x, y = read_xy(path)
    c = linalg.lstsq(gram(x, x), y, lapack_driver="gelsy")[0]
    return lambda z: gram(z, x) @ c


def pinv_tuned(path: Path) -> Predictor:
    x, y = read_xy(path)
    values, vectors = spectrum(x)
    c = vectors @ ((values > values[-1] * len(x) * 2.2e-16) * (vectors.T @ y) / values)
    return lambda z: gram(z, x) @ c


def learn_library(path: Path) -> Predictor:
    x, y = read_xy(path)
    kernel = kernels.ConstantKernel() * kernels.Matern(np.ones(x.shape[1]), nu=2.5)
    return GaussianProcessRegressor(kernel + kernels.WhiteKernel(0.1)).fit(x, y).predict


def learn_tuned(path: Path) -> Predictor:
    x, y = read_xy(path)
    (n, d), step = x.shape, 64
    k, slope, c = np.zeros((n, n)), np.zeros((n, n)), np.zeros(n)

    def cost(theta: Array) -> tuple[float, Array]:
        noise, z = np.exp(theta[-1]), x * (5**0.5 * np.exp(-theta[1:-1]))
        left, right = sides(z, -1.0)
        for i in range(0, n, step):
            squared = np.abs(left[i : i + step] @ right[i:].T)
            r = np.sqrt(squared)
            decay = np.exp(theta[0] - r)
            r += 1
            r *= decay
            slope[i : i + step, i:] = r
            squared *= decay
            squared *= 1 / 3
            np.add(r, squared, out=k[i : i + step, i:])
        k.flat[:: n + 1] += noise
        lower = lapack.dpotrf(k.T, lower=1, overwrite_a=1, clean=0)[0]
        c[:] = lapack.dpotrs(lower, y, lower=1)[0]
        value = y @ c / 2 + np.log(lower.diagonal()).sum()
        lapack.dpotri(lower, lower=1, overwrite_c=1)
        by_noise, by_length = noise * (np.trace(k) - c @ c) / 2, np.zeros(d)
        moments = np.c_[z, z * z, np.ones(n)]
        for i in range(0, n, step):
            w = k[i : i + step, i:] - c[i : i + step, None] * c[i:]
            w *= slope[i : i + step, i:]
            w[:, : len(w)] = np.triu(w[:, : len(w)], 1)
            s, rows = w @ moments[i:], z[i : i + step]
            by_length += (rows * rows * s[:, -1:] - 2 * rows * s[:, :d] + s[:, d:-1]).sum(0) / 3
        return value, np.r_[(n - y @ c) / 2 - by_noise, by_length, by_noise]

    start = np.log([1.0] * (d + 1) + [0.1])
    theta = optimize.minimize(cost, start, jac=True, bounds=[(-11.5, 11.5)] * (d + 2)).x

    def predict(at: Array) -> Array:
        length = np.exp(theta[1:-1])
        r = 5**0.5 * spatial.distance.cdist(at / length, x / length)
        return np.exp(theta[0] - r) * (1 + r + r * r / 3) @ c

    return predict


def in_chunks(function: Predictor, z: Array, size: int) -> Array:
    return np.concatenate([function(z[i : i + size]) for i in range(0, len(z), size)])


def mean_library(path: Path) -> Predictor:
    model = fit_library(path)
    return lambda z: in_chunks(model, z, 500)


def mean_tuned(path: Path) -> Predictor:
    x, y = read_xy(path)
    c, right = lapack.dpotrs(factor(x), y, lower=1)[0], sides(x, RHO)[1].T
    panels = [(right[:, j : j + 500].copy(), c[j : j + 500]) for j in range(0, len(x), 500)]

    def tile(left: Array) -> Array:
        return sum((np.exp(k := left @ panel, out=k) @ part for panel, part in panels), np.zeros(len(left)))

    def predict(z: Array) -> Array:
        # Under OpenMP the limit holds only for the thread that sets it.
        with threadpool_limits(1), ThreadPoolExecutor(CORES, initializer=threadpool_limits, initargs=(1,)) as pool:
            shares = np.array_split(sides(z, RHO)[0], CORES)
            return np.concatenate(list(pool.map(lambda share: in_chunks(tile, share, 100), shares)))

    return predict


def sd_library(path: Path) -> Predictor:
    model = GaussianProcessRegressor(kernels.RBF((2 * RHO) ** -0.5), alpha=RIDGE, optimizer=None)
    model.fit(*read_xy(path))
    return lambda z: np.column_stack(model.predict(z, return_std=True))


def sd_tuned(path: Path) -> Predictor:
    x, y = read_xy(path)
    lower = factor(x)
    c, inverse = lapack.dpotrs(lower, y, lower=1)[0], lapack.dtrtri(lower, lower=1)[0]

    def chunk(z: Array) -> Array:
        k = gram(z, x)
        mean, v = k @ c, blas.dtrmm(1.0, inverse, k.T, lower=1, overwrite_b=1)
        return np.c_[mean, np.sqrt(1 - np.einsum("ij,ij->j", v, v))]

    return lambda z: in_chunks(chunk, z, 1000)


def sparse_library(path: Path) -> Predictor:
    x, y = read_xy(path)
    features = Nystroem(gamma=0.5, n_components=2000, random_state=0).fit(x[:2000])
    normal, moment = 0.01 * np.eye(2000), np.zeros(2000)
    for i in range(0, len(x), 10000):
        f = features.transform(x[i : i + 10000])
        normal += f.T @ f
        moment += y[i : i + 10000] @ f
    c = linalg.solve(normal, moment, assume_a="pos")
    return lambda z: features.transform(z) @ c


def sparse_tuned(path: Path) -> Predictor:
    x, y = read_xy(path)
    units, normal, moment = x[:2000], np.zeros((2000, 2000), order="F"), np.zeros(2000)
    for i in range(0, len(x), 2000):
        k = gram(x[i : i + 2000], units, 0.5)
        blas.dsyrk(1.0, k.T, 1.0, normal, lower=1, overwrite_c=1)
        moment += y[i : i + 2000] @ k
    lower = lapack.dpotrf(normal + 0.01 * gram(units, units, 0.5), lower=1)[0]
    c = lapack.dpotrs(lower, moment, lower=1)[0]
    return lambda z: gram(z, units, 0.5) @ c
