//! The first defence: only one statement, and one that only reads, becomes a [`Query`].

use std::fmt;
use std::ops::{ControlFlow, Range};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use sqlparser::ast::{self, Statement, Visit, Visitor};
use sqlparser::dialect::{MySqlDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::keywords::Keyword;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Location, Token, TokenWithSpan, Tokenizer};

const MAX_SQL_KIB: usize = 16;
const ONLY_READS: &str = "write one SELECT that only reads";

/// Functions that a read-only transaction lets through, though they reach files, other sessions or other servers.
const REACHING_OUT: [&str; 21] = [
    "dblink",
    "get_lock",
    "lo_",
    "load_extension",
    "load_file",
    "pg_advisory",
    "pg_cancel",
    "pg_create_",
    "pg_drop_",
    "pg_logical_",
    "pg_ls_",
    "pg_notify",
    "pg_promote",
    "pg_read_",
    "pg_reload",
    "pg_stat_reset",
    "pg_terminate",
    "pg_try_advisory",
    "query_to_xml",
    "set_config",
    "ts_stat",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Postgres,
    MySql,
    Sqlite,
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Postgres => "PostgreSQL",
            Self::MySql => "MySQL",
            Self::Sqlite => "SQLite",
        })
    }
}

pub struct Query {
    /// The text before each parameter, and after the last.
    pieces: Vec<String>,
    /// The names of the parameters in the order of their use. A name that is used twice is listed twice.
    parameters: Vec<String>,
}

impl Query {
    /// The error is a cause and a fix.
    pub(super) fn admit(sql: &str, dialect: Dialect) -> Result<Self, String> {
        if sql.len() > MAX_SQL_KIB << 10 {
            return Err(format!(
                "the SQL is longer than the limit of {MAX_SQL_KIB} KiB; move a part of it into a view"
            ));
        }
        if sql.contains("/*!") || sql.contains("/*M!") {
            return Err("the SQL has a comment that a server would run; remove it".into());
        }
        let grammar: &dyn sqlparser::dialect::Dialect = match dialect {
            Dialect::Postgres => &PostgreSqlDialect {},
            Dialect::MySql => &MySqlDialect {},
            Dialect::Sqlite => &SQLiteDialect {},
        };
        let unreadable =
            |cause: &dyn fmt::Display| format!("the SQL cannot be read as {dialect}: {cause}; {ONLY_READS}");
        let mut tokens = Tokenizer::new(grammar, sql).tokenize_with_location().map_err(|error| unreadable(&error))?;
        tokens.retain(|one| !matches!(one.token, Token::Whitespace(_)));
        check_words(&tokens, dialect)?;
        let statements = Parser::parse_sql(grammar, sql).map_err(|error| unreadable(&error))?;
        let refusal = match statements.as_slice() {
            [statement] => statement.visit(&mut ReadsOnly).break_value(),
            several => Some(format!("holds {} statements", several.len())),
        };
        refusal
            .map_or(Ok(Self::split(sql, &tokens, dialect)), |refusal| Err(format!("the SQL {refusal}; {ONLY_READS}")))
    }

    /// Cuts at each `:name`, and drops the semicolons and comments around the statement.
    fn split(sql: &str, tokens: &[TokenWithSpan], dialect: Dialect) -> Self {
        let bytes =
            |token: &TokenWithSpan| Range { start: offset(sql, token.span.start), end: offset(sql, token.span.end) };
        let mut tokens = tokens.iter().filter(|one| one.token != Token::SemiColon).peekable();
        let mut copied = tokens.peek().map_or(0, |first| bytes(first).start);
        let (mut pieces, mut piece, mut parameters) = (Vec::new(), String::new(), Vec::new());
        while let Some(token) = tokens.next() {
            let (here, next) = (bytes(token), tokens.peek().filter(|next| next.span.start == token.span.end));
            piece += &sql[copied..here.start];
            copied = here.end;
            match (&token.token, next.map(|next| &next.token)) {
                (Token::Colon, Some(Token::Word(name))) if name.quote_style.is_none() => {
                    parameters.push(name.value.clone());
                    pieces.push(std::mem::take(&mut piece));
                    copied = tokens.next().map_or(copied, |name| bytes(name).end);
                }
                // SQLite reads a misspelt "column" as text, and the query then finds nothing without complaint.
                (Token::Word(name), _) if dialect == Dialect::Sqlite && name.quote_style == Some('"') => {
                    piece += &format!("`{}`", name.value.replace('`', "``"));
                }
                _ => piece += &sql[here],
            }
        }
        pieces.push(piece);
        Self { pieces, parameters }
    }

    pub fn parameters(&self) -> &[String] {
        &self.parameters
    }

    /// The query with one parameter for each item of a list, and the values of all. Bound as one value, a list would
    /// match nothing without complaint.
    pub(super) fn spread<'v>(&self, values: Vec<&'v Value>) -> Result<(Self, Vec<&'v Value>), String> {
        let (mut spread, mut bound) = (Self { pieces: self.pieces[..1].to_vec(), parameters: Vec::new() }, Vec::new());
        for (at, (name, value)) in self.parameters.iter().zip(values).enumerate() {
            let (before, after) = (self.pieces[at].to_uppercase(), &self.pieces[at + 1]);
            let follows_in = before.trim_end().strip_suffix('(').is_some_and(|text| {
                text.trim_end().strip_suffix("IN").is_some_and(|text| text.ends_with(char::is_whitespace))
            });
            match value.as_array() {
                None => {
                    spread.parameters.push(name.clone());
                    bound.push(value);
                }
                Some(items) if follows_in && !items.is_empty() => {
                    spread.parameters.extend((0..items.len()).map(|index| format!("{name}[{index}]")));
                    spread.pieces.extend(vec![", ".to_owned(); items.len() - 1]);
                    bound.extend(items);
                }
                Some(_) => {
                    return Err(format!("`{name}` is a list, which must have an item and stand in `IN (:{name})`"));
                }
            }
            spread.pieces.push(after.clone());
        }
        Ok((spread, bound))
    }

    /// Whether the parameter at this position is tested for equality, by itself or as an item of `IN (…)`.
    pub(super) fn is_matched(&self, at: usize) -> bool {
        static BEFORE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?i)([^<>]=|<>|<=>|\bLIKE|\bIN\s*\((\s*\?\s*,)*)\s*$"));
        static AFTER: LazyLock<[Regex; 2]> = LazyLock::new(|| [r"^\s*(=|!=|<>|<=>)", r"^\s*[-+*/%]"].map(pattern));
        let (before, [is_compared, is_counted_with]) =
            (self.pieces[..=at].join("?"), AFTER.each_ref().map(|one| one.is_match(&self.pieces[at + 1])));
        is_compared && !before.trim_end().ends_with(['+', '-', '*', '/', '%'])
            || BEFORE.is_match(&before) && !is_counted_with
    }

    /// The SQL, with the mark of each parameter by its position.
    pub(super) fn text(&self, mark: impl Fn(usize) -> String) -> String {
        let marked = self
            .pieces
            .iter()
            .enumerate()
            .map(|(at, piece)| if at == 0 { piece.clone() } else { mark(at - 1) + piece });
        marked.collect()
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

fn offset(sql: &str, at: Location) -> usize {
    let line_start: usize = sql.split_inclusive('\n').take(at.line.saturating_sub(1) as usize).map(str::len).sum();
    line_start + sql[line_start..].chars().take(at.column.saturating_sub(1) as usize).map(char::len_utf8).sum::<usize>()
}

fn check_words(tokens: &[TokenWithSpan], dialect: Dialect) -> Result<(), String> {
    for (at, token) in tokens.iter().enumerate() {
        let is_called = tokens.get(at + 1).is_some_and(|next| next.token == Token::LParen);
        match &token.token {
            // Dialects take INTO in several places, and each writes: a table, a file or a variable.
            Token::Word(word) if word.keyword == Keyword::INTO => {
                return Err(format!("the SQL writes with INTO; {ONLY_READS}"));
            }
            Token::Word(word)
                if is_called && REACHING_OUT.iter().any(|start| word.value.to_lowercase().starts_with(start)) =>
            {
                return Err(format!("the SQL calls `{}`, which does more than read tables; {ONLY_READS}", word.value));
            }
            Token::AtSign if dialect == Dialect::Sqlite => {
                return Err("the SQL has a parameter with `@`; write each as :name".into());
            }
            Token::Placeholder(mark) => return Err(format!("the SQL has the parameter `{mark}`; write each as :name")),
            _ => {}
        }
    }
    Ok(())
}

struct ReadsOnly;

impl Visitor for ReadsOnly {
    type Break = String;

    /// The parser also calls this for a statement inside `WITH`.
    fn pre_visit_statement(&mut self, statement: &Statement) -> ControlFlow<String> {
        if matches!(statement, Statement::Query(_)) {
            return ControlFlow::Continue(());
        }
        ControlFlow::Break(format!("has {}", statement.to_string().split(' ').next().unwrap_or_default()))
    }

    fn pre_visit_query(&mut self, query: &ast::Query) -> ControlFlow<String> {
        if query.locks.is_empty() { ControlFlow::Continue(()) } else { ControlFlow::Break("locks rows".into()) }
    }
}
