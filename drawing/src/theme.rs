//! Boards store the colours of the light theme. The dark theme's follow from them.

use protocol::board::style::Color;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Theme {
    #[default]
    Light,
    Dark,
}

impl Theme {
    pub fn paper(self) -> Color {
        self.color(Color(0xffff_ffff))
    }

    pub fn other(self) -> Self {
        if self == Self::Light { Self::Dark } else { Self::Light }
    }

    /// How a stored colour is shown. In the dark it keeps its hue and swaps light for dark, so
    /// whatever could be read on white, or on a fill, still can.
    pub fn color(self, stored: Color) -> Color {
        if self == Self::Light {
            return stored;
        }
        let [red, green, blue, alpha] = stored.rgba();
        let chroma = f32::from(red.max(green).max(blue) - red.min(green).min(blue));
        let channels = [red, green, blue].map(f32::from);
        let luma = 0.2126 * channels[0] + 0.7152 * channels[1] + 0.0722 * channels[2];
        // Without the last term, yellows and pastels would all sink to the same near-black.
        let wanted = 18.0 + 0.9 * (255.0 - luma) + 0.3 * chroma * luma / 255.0;
        let [red, green, blue] = channels.map(|channel| (channel + wanted - luma).round() as u8);
        Color(u32::from_be_bytes([red, green, blue, alpha]))
    }
}

/// The ratio of two colours' luminances, from 1 to 21, much as WCAG has it.
pub(crate) fn contrast(a: Color, b: Color) -> f64 {
    let luminance = |color: Color| {
        let [r, g, b, _] = color.rgba().map(|channel| (f64::from(channel) / 255.0).powf(2.2));
        0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05
    };
    (luminance(a) / luminance(b)).max(luminance(b) / luminance(a))
}

/// `ink`, or white if `ground` is dark and would hide it in either theme.
pub(crate) fn legible_on(ground: Color, ink: Color) -> Color {
    const WHITE: Color = Color(0xffff_ffff);
    let worst = |ink| {
        contrast(ink, ground).min(contrast(Theme::Dark.color(ink), Theme::Dark.color(ground)))
    };
    let is_dark = ground.rgba()[3] >= 0xc0 && worst(WHITE) > worst(Color::INK);
    if is_dark && worst(ink) < 3.0 { WHITE } else { ink }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ink_stays_legible_in_the_dark_on_paper_and_on_fills() {
        let dark = |rgb: u32| Theme::Dark.color(Color(rgb << 8 | 0xff));
        for ink in [0x000000, 0x1e1e1e, 0xe03131, 0x2f9e44, 0x1971c2, 0x0000ff, 0x6741d9] {
            assert!(contrast(dark(ink), Theme::Dark.paper()) > 4.5, "{ink:06x}");
        }
        for fill in [0xffec99, 0xffc9c9, 0xb2f2bb, 0xa5d8ff] {
            assert!(contrast(dark(0x1e1e1e), dark(fill)) > 4.5, "{fill:06x}");
            assert!(contrast(dark(fill), Theme::Dark.paper()) > 1.4, "{fill:06x}");
        }
    }
}
