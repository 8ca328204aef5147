//! sppark's NTT and G1 MSM, timed on the device by `kernels.cu` and checked here with blstrs.

use std::array;
use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use blstrs::{G1Affine, G1Projective, Scalar};
use ff::{Field, PrimeField};
use group::{Curve, Group};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::Serialize;

/// The first run is a warm-up.
const RUNS: usize = 4;
/// How many different bases there are, and how many scalars a thread takes at a time.
const CHUNK: usize = 1 << 16;

/// Milliseconds by the logarithm of the size.
#[derive(Default, Serialize)]
pub struct Times {
    ntt_ms: BTreeMap<u32, f64>,
    msm_g1_ms: BTreeMap<u32, f64>,
}

#[derive(Default)]
#[repr(C)]
struct NttRun {
    position: usize,
    value: Scalar,
    forward_ms: f64,
    inverse_ms: f64,
}

#[repr(C)]
struct MsmRun {
    sum: G1Projective,
    ms: f64,
}

// blstrs and sppark both lay their values out as blst does.
unsafe extern "C" {
    fn sppark_ntt(
        input: *const Scalar,
        restored: *mut Scalar,
        log_size: u32,
        runs: *mut NttRun,
        run_count: usize,
    ) -> sppark::Error;

    fn sppark_msm(
        table: *const G1Affine,
        table_size: usize,
        scalars: *const Scalar,
        size: usize,
        runs: *mut MsmRun,
        run_count: usize,
    ) -> sppark::Error;
}

pub fn measure(log_sizes: &[u32]) -> Result<Times> {
    let mut times = Times::default();
    for &log_size in log_sizes {
        let scalars = random_scalars(1 << log_size);
        let ntt_ms = ntt(&scalars).with_context(|| format!("NTT of 2^{log_size}"))?;
        let msm_ms = msm(&scalars).with_context(|| format!("MSM of 2^{log_size}"))?;
        times.ntt_ms.insert(log_size, ntt_ms);
        times.msm_g1_ms.insert(log_size, msm_ms);
    }
    Ok(times)
}

/// The best time of a transform in either direction, neither of which reorders its data.
fn ntt(input: &[Scalar]) -> Result<f64> {
    let log_size = input.len().ilog2();
    let mut random = ChaCha8Rng::seed_from_u64(log_size.into());
    let mut runs: [NttRun; RUNS] = array::from_fn(|_| NttRun {
        position: random.gen_range(0..input.len()),
        ..NttRun::default()
    });
    let mut restored = zeros(input.len());
    // SAFETY: both arrays hold 2^log_size scalars, and every position is within them.
    let status = unsafe {
        let (input, restored) = (input.as_ptr(), restored.as_mut_ptr());
        sppark_ntt(input, restored, log_size, runs.as_mut_ptr(), RUNS)
    };
    ensure!(status.code == 0, "{status}");
    let times = runs.each_ref().map(|run| [run.forward_ms, run.inverse_ms]);
    eprintln!("NTT of 2^{log_size}, forward and inverse: {times:.3?} ms");

    let root = Scalar::ROOT_OF_UNITY.pow_vartime([1 << (Scalar::S - log_size)]);
    for run in &runs {
        let exponent = (run.position as u64).reverse_bits() >> (u64::BITS - log_size);
        let expected = evaluate(input, root.pow_vartime([exponent]));
        ensure!(run.value == expected, "value {} is wrong", run.position);
    }
    let same = input.par_iter().zip(&restored).all(|(a, b)| a == b);
    ensure!(same, "the inverse did not restore the input");
    Ok(best(times[1..].as_flattened()))
}

/// The best time of a whole sum over the bases G, 2G, …, CHUNK·G, repeated.
fn msm(scalars: &[Scalar]) -> Result<f64> {
    let generator = G1Projective::generator();
    let logs: Vec<_> = (1..=CHUNK as u64).map(Scalar::from).collect();
    let multiples: Vec<_> = std::iter::successors(Some(generator), |p| Some(p + generator))
        .take(CHUNK)
        .collect();
    let table: Vec<_> = multiples.par_iter().map(Curve::to_affine).collect();
    let mut runs: [MsmRun; RUNS] = array::from_fn(|_| MsmRun {
        sum: G1Projective::identity(),
        ms: 0.0,
    });
    let size = scalars.len();
    // SAFETY: each array goes with its length, and no size on offer is below CHUNK.
    let status = unsafe {
        let (table, scalars) = (table.as_ptr(), scalars.as_ptr());
        sppark_msm(table, CHUNK, scalars, size, runs.as_mut_ptr(), RUNS)
    };
    ensure!(status.code == 0, "{status}");
    let times = runs.each_ref().map(|run| run.ms);
    eprintln!("MSM of 2^{}: {times:.3?} ms", size.ilog2());

    let dot = |chunk: &[Scalar]| chunk.iter().zip(&logs).map(|(a, b)| a * b).sum::<Scalar>();
    let expected = generator * scalars.par_chunks(CHUNK).map(dot).sum::<Scalar>();
    let correct = runs.iter().all(|run| run.sum == expected);
    ensure!(correct, "the sum is wrong");
    Ok(best(&times[1..]))
}

fn best(times: &[f64]) -> f64 {
    times.iter().copied().fold(f64::INFINITY, f64::min)
}

/// In parallel, because the page faults of 4 GiB take seconds.
fn zeros(count: usize) -> Vec<Scalar> {
    (0..count).into_par_iter().map(|_| Scalar::ZERO).collect()
}

fn random_scalars(count: usize) -> Vec<Scalar> {
    let mut scalars = zeros(count);
    let chunks = scalars.par_chunks_mut(CHUNK).enumerate();
    chunks.for_each(|(i, chunk)| {
        let mut random = ChaCha8Rng::seed_from_u64(i as u64);
        chunk.fill_with(|| Scalar::random(&mut random));
    });
    scalars
}

fn evaluate(coefficients: &[Scalar], x: Scalar) -> Scalar {
    let horner = |terms: &[Scalar], x| terms.iter().rfold(Scalar::ZERO, |sum, c| sum * x + c);
    let chunks = coefficients.par_chunks(CHUNK);
    let values: Vec<_> = chunks.map(|chunk| horner(chunk, x)).collect();
    horner(&values, x.pow_vartime([CHUNK as u64]))
}
