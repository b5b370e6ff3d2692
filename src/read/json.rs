//! What the JSON readers share.
