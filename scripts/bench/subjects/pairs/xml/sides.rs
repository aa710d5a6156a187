//! Counts a document's elements and attributes, with namespaces resolved.

use quick_xml::events::Event;

pub fn roxmltree(input: &str) -> Option<(usize, usize)> {
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let document = roxmltree::Document::parse_with_options(input, options).ok()?;
    let elements = document.descendants().filter(|node| node.is_element());
    Some(elements.fold((0, 0), |sum, element| (sum.0 + 1, sum.1 + element.attributes().len())))
}

pub fn quick_xml(input: &str) -> Option<(usize, usize)> {
    let mut reader = quick_xml::NsReader::from_str(input);
    reader.config_mut().enable_all_checks(true);
    let (mut elements, mut attributes) = (0, 0);
    loop {
        match reader.read_resolved_event().ok()?.1 {
            Event::Start(element) | Event::Empty(element) => {
                elements += 1;
                for attribute in element.attributes() {
                    attributes += usize::from(attribute.ok()?.key.as_namespace_binding().is_none());
                }
            }
            Event::GeneralRef(reference) => drop(reference.resolve_char_ref().ok()?),
            Event::Eof => return Some((elements, attributes)),
            _ => {}
        }
    }
}
