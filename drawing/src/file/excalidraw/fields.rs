//! An element's fields, taken one by one. Whatever nobody takes is what we keep for export.

use super::vocabulary::Names;
use crate::file::report::excerpt;
use crate::file::{ImportError, Report};
use catalogue::tr;
use protocol::board::Placement;
use protocol::board::style::Color;
use protocol::region::COORDINATE_LIMIT;
use serde_json::{Map, Value};

/// Bookkeeping, and what follows from other fields.
const NOT_KEPT: &str = "version versionNonce updated created index isDeleted boundElements \
    boundElementIds baseline lastCommittedPoint status seed strokeWidth strokeStyle fillStyle \
    backgroundColor strokeColor roughness roundness strokeSharpness containerId simulatePressure \
    pressures startBinding endBinding rawText";

pub type Taken<T> = Result<Option<T>, ImportError>;

pub struct Fields {
    /// For messages, as in `element 3 (text)`.
    name: String,
    map: Map<String, Value>,
}

impl Fields {
    pub fn new(name: String, map: Map<String, Value>) -> Self {
        Self { name, map }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn peek(&self, key: &str) -> Option<&Value> {
        self.map.get(key)
    }

    /// Keeps a value for export.
    pub fn keep(&mut self, key: &str, value: impl Into<Value>) {
        self.map.insert(key.to_owned(), value.into());
    }

    /// A field that is null or absent is `None`.
    pub fn value(&mut self, key: &str) -> Option<Value> {
        self.map.remove(key).filter(|value| !value.is_null())
    }

    fn typed<T>(&mut self, key: &str, expected: &str, read: fn(Value) -> Option<T>) -> Taken<T> {
        let Some(value) = self.value(key) else { return Ok(None) };
        let wrong =
            || ImportError::Damaged(tr!("file-wrong-field", key, expected, element = self.name));
        read(value).map(Some).ok_or_else(wrong)
    }

    pub fn number(&mut self, key: &str) -> Taken<f64> {
        self.typed(key, "number", |value| value.as_f64())
    }

    /// A number of board units, which is zero if absent.
    pub fn length(&mut self, key: &str) -> Result<f64, ImportError> {
        let length = self.number(key)?.unwrap_or(0.0);
        self.check_on_board(length).map(|()| length)
    }

    pub fn check_on_board(&self, coordinate: f64) -> Result<(), ImportError> {
        if coordinate.abs() <= COORDINATE_LIMIT as f64 {
            return Ok(());
        }
        Err(ImportError::TooLarge(tr!(
            "file-past-edge",
            element = self.name,
            limit = COORDINATE_LIMIT.to_string()
        )))
    }

    pub fn placement(&mut self) -> Result<Placement, ImportError> {
        let (x, y) = (self.length("x")?, self.length("y")?);
        let (width, height) = (self.length("width")?, self.length("height")?);
        let angle = self.number("angle")?.unwrap_or(0.0) % std::f64::consts::TAU;
        let has_points = self.peek("points").is_some();
        let (x, y) = if has_points { (x, y) } else { (x + width.min(0.0), y + height.min(0.0)) };
        Ok(Placement { angle, ..Placement::upright(x, y, width.abs(), height.abs(), 0.0) })
    }

    pub fn flag(&mut self, key: &str) -> Taken<bool> {
        self.typed(key, "flag", |value| value.as_bool())
    }

    pub fn text(&mut self, key: &str) -> Taken<String> {
        self.typed(key, "text", |value| value.as_str().map(str::to_owned))
    }

    pub fn id(&mut self, key: &str) -> Taken<String> {
        self.typed(key, "id", |value| id_of(&value))
    }

    pub fn ids(&mut self, key: &str) -> Taken<Vec<String>> {
        self.typed(key, "ids", |value| value.as_array()?.iter().map(id_of).collect())
    }

    pub fn numbers(&mut self, key: &str) -> Taken<Vec<f64>> {
        self.typed(key, "numbers", |value| {
            // JSON has no NaN, so Excalidraw saves a pressure that it couldn't read as null.
            let number = |item: &Value| if item.is_null() { Some(0.5) } else { item.as_f64() };
            value.as_array()?.iter().map(number).collect()
        })
    }

    pub fn points(&mut self, key: &str) -> Taken<Vec<(f64, f64)>> {
        self.typed(key, "points", |value| {
            value.as_array()?.iter().map(|at| at[0].as_f64().zip(at[1].as_f64())).collect()
        })
    }

    pub fn choice<T: Copy + PartialEq>(
        &mut self,
        key: &str,
        names: &Names<T>,
        report: &mut Report,
    ) -> Taken<T> {
        Ok(self.text(key)?.and_then(|name| understood(names.ours(&name), key, &name, report)))
    }

    pub fn color(&mut self, key: &str, report: &mut Report) -> Taken<Color> {
        Ok(self.text(key)?.filter(|css| !css.is_empty()).and_then(|css| {
            let svgtypes::Color { red, green, blue, alpha } =
                understood(css.parse().ok(), key, &css, report)?;
            Some(Color(u32::from_be_bytes([red, green, blue, alpha])))
        }))
    }

    pub fn into_leftovers(mut self) -> Map<String, Value> {
        for key in NOT_KEPT.split(' ') {
            self.map.remove(key);
        }
        self.map.retain(|_, value| !matches!(value, Value::Null | Value::Bool(false)));
        self.map
    }
}

fn understood<T>(value: Option<T>, key: &str, given: &str, report: &mut Report) -> Option<T> {
    if value.is_none() {
        report.note(tr!("note-unknown-value", key, value = excerpt(given)));
    }
    value
}

/// Scripts that write these files sometimes number their elements.
pub fn id_of(value: &Value) -> Option<String> {
    match value {
        Value::String(id) => Some(id.clone()),
        Value::Number(id) => Some(id.to_string()),
        _ => None,
    }
}
