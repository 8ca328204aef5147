fn main() {
    println!("cargo:rerun-if-changed=src/sppark/kernels.cu");
    let mut nvcc = sppark::build::ccmd();
    nvcc.define("FEATURE_BLS12_381", None);
    // sppark's host arithmetic must name the routines that the blst crate chose to build.
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("adx") {
        nvcc.define("__ADX__", None);
    }
    nvcc.file("src/sppark/kernels.cu").compile("peer_kernels");
}
