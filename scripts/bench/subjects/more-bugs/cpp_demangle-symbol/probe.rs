pub fn probe(data: &[u8]) -> String {
    let Ok(symbol) = subject::Symbol::new(data) else { return "error".into() };
    symbol.demangle(&Default::default()).unwrap_or_else(|_| "error".into())
}
