//! The shapes of a service's replies as [`crate::base::xml`] reads them, which is what a fault's paths select in.

use super::{Dialect, Field, Operation, Protocol, Service, Shape, ShapeId, Shapes, TimeFormat, Type};

impl Type<'_> {
    /// The name of a field's element. The elements of a flattened list may have one of their own.
    pub(in crate::cloud) fn element_name(self, field: &Field) -> String {
        match self.of(field).shape() {
            _ if field.wire.is_attribute => format!("@{}", field.wire_name()),
            Shape::List(element) if field.wire.is_flattened && field.wire.name.is_none() => {
                element.wire.name.as_ref().unwrap_or(&field.name).clone()
            }
            _ => field.wire_name().into(),
        }
    }
}

/// Each shape keeps its position. A list or a map becomes the element around it, and its bare form comes later.
struct View<'a> {
    service: &'a Service,
    shapes: Shapes,
}

impl View<'_> {
    fn object(&mut self, name: &str, inner: ShapeId) -> ShapeId {
        self.shapes.unnamed(Shape::Object(vec![Field::new(name, inner)]))
    }

    /// The name of the repeated element of a list or a map, and the list of them.
    fn bare<'s>(&mut self, shape: &'s Shape) -> Option<(&'s str, ShapeId)> {
        let (name, element) = match shape {
            Shape::List(element) => (element.wire_name(), element.shape),
            Shape::Map(entry) => {
                let pair = entry.iter().map(|it| Field::new(it.wire_name(), it.shape)).collect();
                ("entry", self.shapes.unnamed(Shape::Object(pair)))
            }
            _ => return None,
        };
        Some((name, self.shapes.unnamed(Shape::list(element))))
    }

    fn shape(&mut self, own: Type) -> Shape {
        let mut field = |field: &Field| {
            let bare = field.wire.is_flattened.then(|| self.bare(own.of(field).shape())).flatten();
            let inner = bare.map_or(field.shape, |(_, list)| list);
            Field { required: field.required, ..Field::new(&own.element_name(field), inner) }
        };
        match own.shape() {
            Shape::Object(_) => Shape::Object(own.body_fields().map(&mut field).collect()),
            Shape::Text(text) => Shape::Text(text.clone()),
            Shape::Digits | Shape::Integer | Shape::Number => Shape::Digits,
            Shape::Bool => Shape::choice(vec!["true".into(), "false".into()]),
            Shape::Timestamp(_) => Shape::Timestamp(Some(TimeFormat::Rfc3339)),
            Shape::Blob => Shape::Blob,
            other => self
                .bare(other)
                .map_or(Shape::Any, |(name, list)| Shape::Object(vec![Field::new(name, list)])),
        }
    }

    fn reply(&mut self, operation: &Operation) -> Option<ShapeId> {
        let (Dialect::Aws(aws), body) = (&self.service.dialect, self.service.reply(operation)?.body().id)
        else {
            return None;
        };
        let action = operation.name.rsplit('.').next()?;
        let content = match aws.protocol {
            Protocol::RestXml => return Some(self.object(operation.root.as_ref()?, body)),
            Protocol::Ec2 => body,
            _ => self.object(&operation.wrapper.clone().unwrap_or_else(|| format!("{action}Result")), body),
        };
        Some(self.object(&format!("{action}Response"), content))
    }
}

impl Service {
    /// Its operations are in the same order, and have only replies.
    pub(in crate::cloud) fn xml_view(&self) -> Self {
        let mut view = View { service: self, shapes: Shapes::new() };
        view.shapes.all.resize_with(self.shapes.len(), Default::default);
        for at in 0..self.shapes.len() {
            view.shapes.all[at].1 = view.shape(self.type_of(ShapeId(at)));
        }
        let operations = self
            .operations
            .iter()
            .map(|it| Operation { reply: view.reply(it), ..Operation::default() })
            .collect();
        view.shapes.into_service(&self.name, Dialect::Xml, operations)
    }
}
