//! Copies blst's C headers to the folder that CMake names.
use std::{env, error::Error, fs, path::PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-env-changed=BLST_INCLUDE_DIR");
    let from = PathBuf::from(env::var("DEP_BLST_BINDINGS")?);
    let to = PathBuf::from(env::var("BLST_INCLUDE_DIR")?);
    fs::create_dir_all(&to)?;
    for header in ["blst.h", "blst_aux.h"] {
        fs::copy(from.join(header), to.join(header))?;
    }
    Ok(())
}
