//! A page of a PDF, which the relay draws. Its text is for searching, and is never painted.

use super::traits::{Subject, Traits};
use crate::geometry::local_box;
use crate::item::{ImageItem, Item};
use crate::pages::PageId;
use kurbo::Affine;

pub const PAGE: Traits =
    Traits { name: "page", keeps_proportions: true, shows_page: true, look, ..Traits::BOX };

fn look(&Subject { object, placement, .. }: &Subject) -> Vec<Item> {
    let clip = local_box(placement);
    let Some(PageId { blob, index }) = PageId::shown_by(object) else {
        return Item::placeholder(clip);
    };
    let transform = Affine::scale_non_uniform(clip.width(), clip.height());
    vec![Item::Image(ImageItem { blob, page: Some(index), clip, transform, opacity: 1.0 })]
}
