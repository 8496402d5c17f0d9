//! Paints objects' display lists on a canvas.

use super::canvas::Canvas;
use super::fonts::Fonts;
use super::fonts::NOMINAL_SIZE;
use super::images::Images;
use crate::raster::Lens;
use drawing::pages::PageId;
use drawing::{Coat, ImageItem, Item, Patches, Picture, Sheets, TextRun, Theme};
use kurbo::Affine;
use protocol::board::style::Color;
use protocol::board::{Object, Paper};

pub struct Painter<'a> {
    pub canvas: &'a Canvas,
    pub lens: Lens,
    pub theme: Theme,
    pub images: &'a mut Images,
}

impl Painter<'_> {
    pub fn object(&mut self, object: &Object) {
        self.picture(&Picture::of(object, &Fonts));
    }

    /// Paints all that is on a part of the board, bottom first.
    pub fn board(&mut self, paper: Paper, objects: &[Object]) {
        let mut sheets = Sheets::on(paper);
        for object in objects {
            sheets.add(object);
        }
        self.papers(&sheets);
        let patches = Patches::on(sheets, self.theme, objects);
        self.patches(&patches);
        objects.iter().for_each(|object| self.object_over(object, &patches));
    }

    pub fn papers(&mut self, sheets: &Sheets) {
        let papers = sheets.papers(self.lens.view(), self.lens.scale / self.lens.density);
        papers.iter().for_each(|paper| self.picture(paper));
    }

    /// Paints the paper that images lie on.
    pub fn patches(&self, patches: &Patches) {
        if !patches.is_empty() {
            self.canvas.set_transform(Affine::scale(self.lens.scale));
            let outline = patches.outline_in(self.lens.view());
            self.canvas.fill(&outline, &patches.own_theme().paper().to_string());
        }
    }

    pub fn object_over(&mut self, object: &Object, patches: &Patches) {
        self.picture_over(&Picture::of(object, &Fonts), patches);
    }

    pub fn picture_over(&mut self, picture: &Picture, patches: &Patches) {
        let (canvas, own_theme) = (self.canvas, self.theme);
        for Coat { theme, clip } in patches.coats(picture) {
            self.theme = theme;
            match clip {
                None => self.picture(picture),
                Some(clip) => {
                    canvas.set_transform(self.lens.transform_from(picture.origin) * picture.turn);
                    canvas.clipped(&clip, || self.picture(picture));
                }
            }
        }
        self.theme = own_theme;
    }

    fn picture(&mut self, picture: &Picture) {
        let transform = self.lens.transform_from(picture.origin) * picture.turn;
        for item in &picture.items {
            self.item(item, transform);
        }
    }

    fn item(&mut self, item: &Item, transform: Affine) {
        self.canvas.set_transform(transform);
        match item {
            Item::Fill { path, color } => self.canvas.fill(path, &self.css(*color)),
            Item::Stroke { path, color, width, dash } => {
                self.canvas.stroke(path, &self.css(*color), *width, *dash);
            }
            Item::Text(run) => self.text(run, transform),
            Item::Image(image) => self.image(image, transform),
        }
    }

    fn css(&self, color: Color) -> String {
        self.theme.color(color).to_string()
    }

    fn text(&self, run: &TextRun, transform: Affine) {
        let scale = run.size / NOMINAL_SIZE;
        self.canvas.set_transform(transform * run.place() * Affine::scale(scale));
        Fonts::select(self.canvas, run.font, &run.text);
        let context = &self.canvas.context;
        let direction = if run.right_to_left { "rtl" } else { "ltr" };
        let _ = js_sys::Reflect::set(context, &"direction".into(), &direction.into());
        context.set_text_align("left");
        context.set_fill_style_str(&self.css(run.color));
        let _ = context.fill_text(&run.text, 0.0, 0.0);
        if let Some(width) = run.outline_width() {
            context.set_stroke_style_str(&self.css(run.color));
            context.set_line_width(width / scale);
            context.set_line_join("round");
            let _ = context.set_line_dash(&js_sys::Array::new());
            let _ = context.stroke_text(&run.text, 0.0, 0.0);
        }
    }

    fn page(&mut self, page: PageId, image: &ImageItem, transform: Affine) {
        let (to_pixels, context) = (transform * image.transform, &self.canvas.context);
        let shares = to_pixels.inverse().transform_rect_bbox(self.lens.size.to_rect());
        let pieces =
            self.images.pages.get(page, image.clip.size().max_side(), self.lens.scale, shares);
        if pieces.is_empty() {
            return Item::placeholder(image.clip)
                .iter()
                .for_each(|part| self.item(part, transform));
        }
        context.save();
        context.set_global_alpha(image.opacity);
        self.canvas.smooth_finely();
        for (area, element) in pieces {
            let place = to_pixels.pre_translate(area.origin().to_vec2());
            self.canvas.set_transform(place.pre_scale_non_uniform(area.width(), area.height()));
            let _ =
                context.draw_image_with_html_image_element_and_dw_and_dh(element, 0., 0., 1., 1.);
        }
        context.restore();
    }

    fn image(&mut self, image: &ImageItem, transform: Affine) {
        if let Some(page) = PageId::of_item(image) {
            return self.page(page, image, transform);
        }
        let Some(element) = self.images.get(image.blob) else {
            return Item::placeholder(image.clip)
                .iter()
                .for_each(|part| self.item(part, transform));
        };
        let (context, clip) = (&self.canvas.context, image.clip);
        context.save();
        context.begin_path();
        context.rect(clip.x0, clip.y0, clip.width(), clip.height());
        context.clip();
        context.set_global_alpha(image.opacity);
        self.canvas.smooth_finely();
        self.canvas.set_transform(transform * image.transform);
        let _ = context.draw_image_with_html_image_element_and_dw_and_dh(element, 0., 0., 1., 1.);
        context.restore();
    }
}
