//! What the generated functions build on: errors, strings and owners.

use super::sys;
use std::{ffi::c_void, fmt, marker::PhantomData, mem, ops, ptr::NonNull, slice};

#[derive(Debug)]
pub struct Error {
    pub kind: i32,
    pub code: i32,
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

pub type Result<T> = std::result::Result<T, Error>;

/// Has no size, cannot be made, and stays on its thread.
pub(super) type Opaque = PhantomData<*mut u8>;

/// A C++ object that is released when this is dropped. What it points to lives for `'a`.
pub struct Owned<'a, T> {
    object: NonNull<T>,
    release: unsafe extern "C" fn(*mut c_void),
    needs: PhantomData<&'a ()>,
}

impl<T> Owned<'_, T> {
    pub(super) unsafe fn new(object: *mut c_void, release: unsafe extern "C" fn(*mut c_void)) -> Option<Self> {
        NonNull::new(object.cast()).map(|object| Owned { object, release, needs: PhantomData })
    }

    pub fn into_raw(self) -> *mut c_void {
        mem::ManuallyDrop::new(self).object.as_ptr().cast()
    }
}

impl<T> Drop for Owned<'_, T> {
    fn drop(&mut self) {
        unsafe { (self.release)(self.object.as_ptr().cast()) }
    }
}

impl<T> ops::Deref for Owned<'_, T> {
    type Target = T;
    fn deref(&self) -> &T {
        unsafe { self.object.as_ref() }
    }
}

impl<T> ops::DerefMut for Owned<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        unsafe { self.object.as_mut() }
    }
}

pub(super) fn address<T>(object: &T) -> *mut c_void {
    object as *const T as *mut c_void
}

pub(super) unsafe fn take_string(string: *mut c_void) -> Option<Vec<u8>> {
    let text = string.cast::<sys::tfraw_string>().as_ref()?;
    let bytes = slice::from_raw_parts(text.data.cast(), text.size).to_vec();
    sys::tfraw_string_free(string);
    Some(bytes)
}

pub(super) unsafe fn check(error: *mut c_void) -> Result<()> {
    if error.is_null() {
        return Ok(());
    }
    let failure = &*error.cast::<sys::tfraw_error>();
    let message = String::from_utf8_lossy(slice::from_raw_parts(failure.message.cast(), failure.size)).into_owned();
    let taken = Error { kind: failure.kind, code: failure.code, message };
    sys::tfraw_error_free(error);
    Err(taken)
}
