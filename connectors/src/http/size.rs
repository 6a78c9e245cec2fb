//! The limit on the size of a response.

pub(crate) const MAX_RESPONSE_MIB: usize = 32;

pub(super) fn too_large() -> String {
    format!("the response is larger than the limit of {MAX_RESPONSE_MIB} MiB")
}
