//! `damocles-caller TASKS PROGRAM processor STAGE [FLAG...]` starts the program as damocles does,
//! sends it every task of a JSON array at once, and prints the array of their results.

use std::{env, fmt::Debug, fs, thread, time::Duration};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use vc_processors::core::{Processor, Task, ext::ProducerBuilder};

#[derive(Debug, Serialize, Deserialize)]
struct C2(Value);

#[derive(Debug, Serialize, Deserialize)]
struct C2Output {
    proof: Vec<u8>,
}

impl Task for C2 {
    const STAGE: &'static str = "c2";
    type Output = C2Output;
}

#[derive(Debug, Serialize, Deserialize)]
struct SnapProve(Value);

impl Task for SnapProve {
    const STAGE: &'static str = "snap_prove";
    type Output = Vec<u8>;
}

fn call<T: Task>(tasks: &str, program: &str, arguments: &[String]) -> Result<Value>
where
    T::Output: Serialize + DeserializeOwned + Debug + Send + Sync,
{
    let tasks: Vec<T> = serde_json::from_slice(&fs::read(tasks)?)?;
    let producer = ProducerBuilder::<fn(&_) -> _, fn(&_)>::new(program.into(), arguments.into())
        .stable_timeout(Duration::from_secs(5)) // damocles' default
        .spawn::<T>()?;
    let process = |task| match producer.process(task) {
        Ok(output) => json!({ "output": output }),
        Err(error) => json!({ "error": error.to_string() }),
    };
    Ok(thread::scope(|scope| {
        let start = |task| scope.spawn(|| process(task));
        let calls: Vec<_> = tasks.into_iter().map(start).collect();
        calls.into_iter().map(|call| call.join().unwrap()).collect()
    }))
}

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().collect();
    let call = match arguments.get(4).map(String::as_str) {
        Some(C2::STAGE) => call::<C2>,
        Some(SnapProve::STAGE) => call::<SnapProve>,
        _ => bail!("usage: damocles-caller TASKS PROGRAM processor STAGE [FLAG...]"),
    };
    println!("{}", call(&arguments[1], &arguments[2], &arguments[3..])?);
    Ok(())
}
