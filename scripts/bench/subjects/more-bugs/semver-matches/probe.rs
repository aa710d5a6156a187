/// Input: `requirement`, a newline, `version`.
pub fn probe(data: &[u8]) -> String {
    let Ok(text) = std::str::from_utf8(data) else { return "not utf-8".into() };
    let (requirement, version) = text.split_once('\n').unwrap_or((text, ""));
    let Ok(requirement) = subject::VersionReq::parse(requirement) else { return "error".into() };
    let Ok(version) = subject::Version::parse(version) else { return format!("{requirement} error") };
    format!("{requirement} {version} matches={}", requirement.matches(&version))
}
