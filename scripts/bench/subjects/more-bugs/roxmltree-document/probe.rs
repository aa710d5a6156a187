pub fn probe(data: &[u8]) -> String {
    let Ok(text) = std::str::from_utf8(data) else { return "not utf-8".into() };
    let Ok(document) = subject::Document::parse(text) else { return "error".into() };
    let describe = |node: subject::Node| {
        let attributes: Vec<_> = node.attributes().map(|a| (a.name(), a.value())).collect();
        format!("{:?} {:?} {attributes:?} {:?}\n", node.node_type(), node.tag_name(), node.text())
    };
    document.descendants().map(describe).collect()
}
