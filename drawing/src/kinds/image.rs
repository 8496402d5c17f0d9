use super::traits::{Property, Subject, Traits};
use crate::geometry::local_box;
use crate::item::{ImageItem, Item};
use kurbo::Affine;
use protocol::board::Image;

pub const IMAGE: Traits = Traits {
    name: "image",
    properties: |_| vec![Property::Opacity],
    keeps_proportions: true,
    mirrors: true,
    shows_image: true,
    look,
    ..Traits::BOX
};

fn look(&Subject { object, placement, .. }: &Subject) -> Vec<Item> {
    let area = local_box(placement);
    let Some(image) = object.get::<Image>() else { return Item::placeholder(area) };
    let [left, top, width, height] = image.part_shown();
    let side = |length: f64, flip: bool| if flip { -length } else { length };
    let transform = Affine::translate((-left - width / 2.0, -top - height / 2.0))
        .then_scale_non_uniform(
            side(area.width() / width, placement.flip_x),
            side(area.height() / height, placement.flip_y),
        )
        .then_translate(area.center().to_vec2());
    let blob = image.blob;
    vec![Item::Image(ImageItem { blob, page: None, clip: area, transform, opacity: 1.0 })]
}
