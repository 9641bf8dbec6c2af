//! Runs a SavedModel's signature on a 2 x 2 matrix, through the crate of `tfraw bind rust`.
#![forbid(unsafe_code)]

use std::{env, error::Error, ffi::CString, process::ExitCode};
use tfraw::{DataType, OpenSavedModel, RunSignature, TensorFromArray, TensorToArray};

fn run() -> Result<(), Box<dyn Error>> {
    let arguments = env::args().skip(1).map(CString::new).collect::<Result<Vec<_>, _>>()?;
    let [folder, signature, input, output]: [CString; 4] =
        arguments.try_into().map_err(|_| "usage: saved_model FOLDER SIGNATURE INPUT OUTPUT")?;

    let model = OpenSavedModel(&folder)?.ok_or("there is no model")?;
    let mut bytes: Vec<u8> = [1f32, 2., 3., 4.].iter().flat_map(|number| number.to_ne_bytes()).collect();
    let x = TensorFromArray(DataType::DT_FLOAT, &[2, 2], &bytes)?;
    let fetched = RunSignature(&model, &signature, &[&input], &[&x], &[&output])?;
    let y = fetched.get_const(0)?; // A view, which borrows `fetched`.
    TensorToArray(y, DataType::DT_FLOAT, &mut bytes)?;

    let numbers = bytes.chunks(4).map(|four| f32::from_ne_bytes([four[0], four[1], four[2], four[3]]).to_string());
    println!("{}", numbers.collect::<Vec<_>>().join(" "));
    Ok(())
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
