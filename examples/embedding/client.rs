//! Runs a graph from Rust, with no crates.
//!
//!     rustc --edition 2021 client.rs -C link-args="$(tfraw info --libs)" && ./client

use std::ffi::c_void;
use std::ptr::null_mut;

type Handle = *mut c_void;
type ErrorSlot = *mut *mut RawError;

#[repr(C)]
struct RawString {
    data: *const u8,
    size: usize,
}

#[repr(C)]
struct RawError {
    kind: i32,
    code: i32,
    message: RawString,
}

// As in include/tfraw.h, from which bindgen would write them all.
extern "C" {
    fn tfraw_string_free(string: *mut RawString);
    fn tfraw_error_free(error: *mut RawError);
    fn tfraw_Status__code_const(status: Handle, error: ErrorSlot) -> i32;
    fn tfraw_Status__message_const(status: Handle, error: ErrorSlot) -> *mut RawString;
    fn tfraw_Status__delete(status: Handle);
    fn tfraw_GraphDef__new(error: ErrorSlot) -> Handle;
    fn tfraw_GraphDef__as_protobuf_Message(graph: Handle) -> Handle;
    fn tfraw_GraphDef__delete(graph: Handle);
    #[link_name = "tfraw_ParseTextFormat__string_cref__protobuf_Message_ptr"]
    fn parse_text(text: *const u8, size: usize, message: Handle, error: ErrorSlot);
    fn tfraw_SessionOptions__new(error: ErrorSlot) -> Handle;
    fn tfraw_SessionOptions__delete(options: Handle);
    fn tfraw_NewSession__SessionOptions_cref(options: Handle, error: ErrorSlot) -> Handle;
    fn tfraw_Session__Create__GraphDef_cref(session: Handle, graph: Handle, error: ErrorSlot) -> Handle;
    #[link_name = "tfraw_Session__Run__StringTensorPairVector_cref__StringVector_cref__StringVector_cref__TensorVector_ptr"]
    fn run(session: Handle, feeds: Handle, fetches: Handle, targets: Handle, out: Handle, error: ErrorSlot) -> Handle;
    fn tfraw_Session__delete(session: Handle);
    fn tfraw_StringTensorPairVector__new(error: ErrorSlot) -> Handle;
    fn tfraw_StringTensorPairVector__delete(vector: Handle);
    fn tfraw_StringVector__new(error: ErrorSlot) -> Handle;
    fn tfraw_StringVector__push_back__string_cref(vector: Handle, text: *const u8, size: usize, error: ErrorSlot);
    fn tfraw_StringVector__delete(vector: Handle);
    fn tfraw_TensorVector__new(error: ErrorSlot) -> Handle;
    fn tfraw_TensorVector__get_const__int64(vector: Handle, index: i64, error: ErrorSlot) -> Handle;
    fn tfraw_TensorVector__delete(vector: Handle);
    fn tfraw_Tensor__data_const(tensor: Handle, error: ErrorSlot) -> *const f32;
    fn tfraw_Tensor__NumElements_const(tensor: Handle, error: ErrorSlot) -> i64;
    fn tfraw_Tensor__dim_size_const__int32(tensor: Handle, dimension: i32, error: ErrorSlot) -> i64;
}

const GRAPH: &str = "
    node { name: 'x' op: 'Const' attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'value' value { tensor {
        dtype: DT_FLOAT tensor_shape { dim { size: 2 } dim { size: 2 } } float_val: [1, 2, 3, 4] } } } }
    node { name: 'y' op: 'MatMul' input: 'x' input: 'x' attr { key: 'T' value { type: DT_FLOAT } } }";

/// An object, and the function that releases it.
struct Owned(Handle, unsafe extern "C" fn(Handle));

impl Drop for Owned {
    fn drop(&mut self) {
        unsafe { (self.1)(self.0) }
    }
}

unsafe fn text(string: &RawString) -> String {
    String::from_utf8_lossy(std::slice::from_raw_parts(string.data, string.size)).into_owned()
}

/// Calls a function with an error slot as its last argument, and gives a `Result`.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {{
        let mut error: *mut RawError = null_mut();
        let result = $function($($argument,)* &mut error);
        if error.is_null() {
            Ok(result)
        } else {
            let message = format!("error: {}", text(&(*error).message));
            tfraw_error_free(error);
            Err(message)
        }
    }};
}

/// A Status that is OK arrives as null.
unsafe fn check(status: Handle) -> Result<(), String> {
    if status.is_null() {
        return Ok(());
    }
    let status = Owned(status, tfraw_Status__delete);
    let string = call!(tfraw_Status__message_const(status.0))?;
    let message = text(&*string);
    tfraw_string_free(string);
    Err(format!("status {}: {}", call!(tfraw_Status__code_const(status.0))?, message))
}

unsafe fn fetch(session: &Owned, name: &str) -> Result<Owned, String> {
    let feeds = Owned(call!(tfraw_StringTensorPairVector__new())?, tfraw_StringTensorPairVector__delete);
    let fetches = Owned(call!(tfraw_StringVector__new())?, tfraw_StringVector__delete);
    let targets = Owned(call!(tfraw_StringVector__new())?, tfraw_StringVector__delete);
    let outputs = Owned(call!(tfraw_TensorVector__new())?, tfraw_TensorVector__delete);
    call!(tfraw_StringVector__push_back__string_cref(fetches.0, name.as_ptr(), name.len()))?;
    check(call!(run(session.0, feeds.0, fetches.0, targets.0, outputs.0))?)?;
    Ok(outputs)
}

fn main() -> Result<(), String> {
    unsafe {
        let graph = Owned(call!(tfraw_GraphDef__new())?, tfraw_GraphDef__delete);
        call!(parse_text(GRAPH.as_ptr(), GRAPH.len(), tfraw_GraphDef__as_protobuf_Message(graph.0)))?;
        let options = Owned(call!(tfraw_SessionOptions__new())?, tfraw_SessionOptions__delete);
        let session = Owned(call!(tfraw_NewSession__SessionOptions_cref(options.0))?, tfraw_Session__delete);
        check(call!(tfraw_Session__Create__GraphDef_cref(session.0, graph.0))?)?;

        let outputs = fetch(&session, "y")?;
        let y = call!(tfraw_TensorVector__get_const__int64(outputs.0, 0))?; // Borrowed from `outputs`.
        let count = call!(tfraw_Tensor__NumElements_const(y))? as usize;
        let values = std::slice::from_raw_parts(call!(tfraw_Tensor__data_const(y))?, count);
        assert_eq!(values, [7.0, 10.0, 15.0, 22.0]);
        println!("square: {} {} {} {}", values[0], values[1], values[2], values[3]);

        println!("{}", fetch(&session, "nowhere").err().expect("the graph has no such node"));
        println!("{}", call!(tfraw_Tensor__dim_size_const__int32(y, 5)).expect_err("y has two dimensions"));
    }
    Ok(())
}
