//! The code in the pages under `docs/`.

pub struct Block {
    pub line: usize,
    pub language: String,
    pub text: String,
}

impl Block {
    /// The file that a listing is, if its first line is `// NAME.cm` or `// NAME.ce`, or is `# cell.toml`.
    pub fn file_name(&self) -> Option<&str> {
        let line = self.text.lines().next()?;
        let source = line.strip_prefix("// ").filter(|name| name.ends_with(".cm") || name.ends_with(".ce"));
        source.or(line.strip_prefix("# ").filter(|&name| name == "cell.toml"))
    }
}

pub fn fenced_blocks(page: &str) -> Vec<Block> {
    let mut lines = (1..).zip(page.lines());
    let mut blocks = Vec::new();
    while let Some((line, language)) = lines.find_map(|(number, line)| Some((number, line.strip_prefix("```")?))) {
        let body = lines.by_ref().take_while(|(_, line)| *line != "```");
        blocks.push(Block {
            line,
            language: language.to_owned(),
            text: body.flat_map(|(_, line)| [line, "\n"]).collect(),
        });
    }
    blocks
}
