//! A line whose ends bind to shapes, and which is never filled.

use super::line::{self, LINE};
use super::traits::{Body, Property, Traits};
use protocol::board::{Object, Text};

pub const ARROW: Traits = Traits {
    name: "arrow",
    properties,
    resizes: false,
    is_snap_target: false,
    binds_ends: true,
    look: |subject| line::items(subject, false),
    body: |_, _| Body::Open,
    ..LINE
};

fn properties(object: &Object) -> Vec<Property> {
    let own = [Property::Route, Property::StartHead, Property::EndHead];
    let label: &[_] = if object.get::<Text>().is_some() { &Property::OF_LABELS[..2] } else { &[] };
    [&Property::OF_LINES, &own[..], label].concat()
}
