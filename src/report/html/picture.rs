//! Pictures that an agent left. They are shown only as `<img>`, where an SVG runs no script and
//! loads nothing.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::store::kept::KeptFile;
use crate::text::MIB;

const LARGEST: u64 = 3 * MIB;

pub fn media_type(path: &str) -> Option<&'static str> {
    Some(match Path::new(path).extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",
        "avif" => "image/avif",
        "bmp" => "image/bmp",
        "svg" => "image/svg+xml",
        _ => return None,
    })
}

/// The file as a `data:` URL, if it is a picture and fits in `room`, which it then uses up.
pub fn embed(file: &KeptFile, room: &mut usize) -> Option<String> {
    let media_type = media_type(&file.path).filter(|_| (1..=LARGEST).contains(&file.size))?;
    *room = room.checked_sub(base64::encoded_len(file.size as usize, true)?)?;
    Some(format!("data:{media_type};base64,{}", STANDARD.encode(file.read().ok()?)))
}
