//! The camera over time: it jumps or glides, and remembers whether the person moved it.

use crate::{Camera, Wheel};
use kurbo::{Size, Vec2};
use protocol::board::Millis;

const GLIDE_MILLIS: Millis = 280;

pub struct Viewport {
    camera: Camera,
    glide: Option<Glide>,
    /// Whether the camera has moved since the pointer's place on the board was last worked out.
    pub has_moved: bool,
    /// Whether the person has moved it since the page last asked. That stops them following others.
    pub was_steered: bool,
}

impl Viewport {
    pub fn new(size: Size) -> Self {
        Self { camera: Camera::new(size), glide: None, has_moved: false, was_steered: false }
    }

    pub fn camera(&self) -> Camera {
        self.camera
    }

    /// Where the camera will come to rest.
    pub fn destination(&self) -> Camera {
        self.glide.map_or(self.camera, |glide| glide.to)
    }

    pub fn jump(&mut self, to: Camera) {
        (self.camera, self.glide, self.has_moved) = (to, None, true);
    }

    pub fn glide(&mut self, to: Camera, now: Millis) {
        self.glide = Some(Glide { from: self.camera, to, started: now });
    }

    /// Jumps, because of something that the person did.
    pub fn steer(&mut self, to: Camera) {
        self.was_steered = true;
        self.jump(to);
    }

    /// Glides, because of something that the person did.
    pub fn steer_smoothly(&mut self, to: Camera, now: Millis) {
        self.was_steered = true;
        self.glide(to, now);
    }

    pub fn stop(&mut self) {
        self.glide = None;
    }

    pub fn is_gliding(&self) -> bool {
        self.glide.is_some()
    }

    pub fn tick(&mut self, now: Millis) {
        if let Some(glide) = self.glide {
            self.jump(glide.camera(now));
            self.glide = (!glide.is_over(now)).then_some(glide);
        }
    }

    pub fn resize(&mut self, size: Size, now: Millis) {
        let glide = self.glide;
        self.jump(self.camera.resized(size));
        if let Some(glide) = glide {
            self.glide(glide.to.resized(size), now);
        }
    }

    pub fn wheel(&mut self, Wheel { at, delta, mode, modifiers }: Wheel) {
        let camera = self.camera;
        let delta = match mode {
            0 => delta,
            1 => delta * 32.0,
            _ => delta * camera.size().height,
        };
        self.steer(if modifiers.command {
            // A pinch sends small steps, and a mouse's wheel a hundred pixels at a time.
            camera.zoomed_about(at, camera.zoom() * (-delta.y.clamp(-20.0, 20.0) / 100.0).exp())
        } else if modifiers.shift && delta.x == 0.0 {
            camera.panned(Vec2::new(-delta.y, 0.0))
        } else {
            camera.panned(-delta)
        });
    }
}

/// A short animated move of the camera.
#[derive(Clone, Copy, Debug)]
struct Glide {
    from: Camera,
    to: Camera,
    started: Millis,
}

impl Glide {
    fn is_over(&self, now: Millis) -> bool {
        !(self.started..self.started + GLIDE_MILLIS).contains(&now)
    }

    fn camera(&self, now: Millis) -> Camera {
        if self.is_over(now) {
            return self.to;
        }
        let eased = 1.0 - (1.0 - (now - self.started) as f64 / GLIDE_MILLIS as f64).powi(3);
        let (from, to) = (self.from.zoom(), self.to.zoom());
        let zoom = from * (to / from).powf(eased);
        // Moving in step with the view's width keeps one board point still on screen.
        let span = 1.0 / to - 1.0 / from;
        let share = if (span * to).abs() > 0.01 { (1.0 / zoom - 1.0 / from) / span } else { eased };
        self.to.at(self.from.centre().lerp(self.to.centre(), share), zoom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use kurbo::Point;

    #[test]
    fn a_zooming_glide_keeps_its_fixed_point_still() {
        let pointer = Point::new(100.0, 700.0);
        let glide = Glide {
            from: Camera::new(Size::new(1000.0, 800.0)),
            to: Camera::new(Size::new(1000.0, 800.0)).zoomed_about(pointer, 8.0),
            started: 0,
        };
        for now in [0, 50, 150, 400] {
            assert!(glide.camera(now).board_point(pointer).distance(pointer) < 1e-6);
        }
        assert_eq!(glide.camera(400), glide.to);
    }
}
