//! `--method` and `--set`. No message repeats a value, since it may be a key.

use std::str::FromStr;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValue, TypedValueParser};
use gst::prelude::*;
use speech_privacy_anonymizer::setting::Value;
use speech_privacy_anonymizer::{METHODS, Method, Settings};
use speech_privacy_media::pipeline::make_element;
use speech_privacy_recording::is_user_setting;

use crate::choice::one_of;

pub fn element_name(method: Method) -> &'static str {
    match method {
        Method::Vae => "vaeanonymize",
        Method::Gan => "gananonymize",
        Method::Pitch => "pitchstandardize",
    }
}

pub fn methods() -> impl Iterator<Item = (PossibleValue, Method)> {
    METHODS.iter().map(|&(method, name, help)| {
        (PossibleValue::new(name).help(format!("{help} ({})", element_name(method))), method)
    })
}

pub fn method() -> impl TypedValueParser<Value = Method> {
    one_of(methods())
}

/// `PROPERTY=VALUE`.
#[derive(Clone)]
pub struct Property {
    pub name: String,
    value: String,
}

impl FromStr for Property {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, value) = text.split_once('=').ok_or("write it as PROPERTY=VALUE")?;
        Ok(Self { name: name.trim().replace('_', "-"), value: value.into() })
    }
}

/// The method for a command that names none: `vae`, unless it sets what only another has.
pub fn implied_method(properties: &[Property]) -> Method {
    let has = |method, one: &Property| Settings::of(method).find(&one.name).is_ok();
    let is_implied =
        |&other: &Method| properties.iter().any(|one| has(other, one) && !has(Method::Vae, one));
    [Method::Pitch, Method::Gan].into_iter().find(is_implied).unwrap_or(Method::Vae)
}

/// `settings`, with `properties` set in order.
pub fn with(mut settings: Settings, properties: &[Property]) -> Result<Settings> {
    let own = Settings::all().iter().filter(|setting| is_user_setting(setting, &settings));
    let names: Vec<_> = own.map(|setting| setting.name.as_str()).collect();
    for Property { name, value } in properties {
        ensure!(
            names.contains(&name.as_str()),
            "cannot set {name:?}; the properties are {}",
            names.join(", ")
        );
        settings.set(name, value)?;
    }
    Ok(settings)
}

pub fn element(settings: &Settings) -> Result<gst::Element> {
    let element = make_element(element_name(settings.method))?;
    for setting in Settings::all().iter().filter(|setting| is_user_setting(setting, settings)) {
        match setting.get(settings) {
            Value::Number(number) => element.set_property(&setting.name, number),
            Value::Count(count) => element.set_property(&setting.name, count),
            Value::Choice(name) => element.set_property_from_str(&setting.name, name),
            text => element.set_property(&setting.name, text.to_text()),
        }
    }
    Ok(element)
}
