//! What skills keep between their calls, such as a browser, for as long as a case or a run lasts.

use std::any::Any;
use std::sync::{Arc, Mutex};

use crate::lock;

/// One value of each type.
#[derive(Default)]
pub struct Kept(Mutex<Vec<Arc<dyn Any + Send + Sync>>>);

impl Kept {
    pub fn get<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut all = lock(&self.0);
        all.iter().find_map(|one| Arc::clone(one).downcast().ok()).unwrap_or_else(|| {
            let new = Arc::new(T::default());
            all.push(new.clone());
            new
        })
    }
}
