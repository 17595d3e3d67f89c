/*
 * data/web/syntax.js - code in colours, with its names marked
 *
 * Prism only cuts the text into tokens. The elements are made here, so no code
 * is ever parsed as HTML. A build without Prism marks the names alone.
 */
import { h } from "./dom.js";
import Prism from "./prism.js";

/* By the Makefile's GRAMMARS: the endings of files, or their whole names. */
const ENDINGS = {
	awk: "awk", bash: "sh bash zsh ksh configure", c: "c h y l pgc xs inc", cpp: "cc cpp cxx hh hpp hxx", css: "css",
	go: "go", java: "java cs", javascript: "js mjs ts", json: "json", lua: "lua",
	makefile: "mk mak am makefile gnumakefile kbuild", markup: "html xml sgml svg xsl", perl: "pl pm perl t",
	python: "py pyi", ruby: "rb", rust: "rs", sql: "sql", tcl: "tcl", yaml: "yml yaml",
};
const LANGUAGES = new Map(Object.entries(ENDINGS).flatMap(([language, endings]) =>
	endings.split(" ").map(ending => [ending, language])));
const WITHOUT_SYMBOLS = [undefined, "css", "json", "lua", "makefile", "markup", "yaml"];
const WITH_C_COMMENTS = ["c", "cpp", "css", "go", "java", "javascript", "rust"];

/* From Prism's types of token to the colours of style.css. */
const COLOURS = {
	comment: "comment", keyword: "keyword", "directive-hash": "keyword", tag: "keyword", key: "keyword",
	string: "string", char: "string", regex: "string", "attr-value": "string",
	number: "constant", boolean: "constant", constant: "constant", "macro-name": "constant", variable: "constant",
	function: "function", target: "function", "class-name": "type", builtin: "type", "attr-name": "type",
};
const NAMELESS = ["comment", "keyword", "string"];

/* Some of Prism's patterns take quadratic time, so longer text stays plain. */
const MAX_COLOURED = 50000;

function languageOf(path) {
	return LANGUAGES.get(path?.replace(/\.in$/, "").split(/[./]/).at(-1).toLowerCase());
}

function beginsInComment(text) {
	return /^\s*\*(\s|$)/.test(text) || /\/\*|\*\//.exec(text)?.[0] === "*/";
}

function* flatten(content, colour) {
	for (const token of [content].flat()) {
		if (typeof token === "string")
			yield { text: token, colour };
		else
			yield* flatten(token.content, COLOURS[token.type] ?? COLOURS[token.alias] ?? colour);
	}
}

function tokensOf(language, text) {
	const grammar = Prism?.languages[language];

	if (!grammar || text.length > MAX_COLOURED)
		return [{ text }];

	const opening = WITH_C_COMMENTS.includes(language) && beginsInComment(text) ? "/* " : "";
	const tokens = [...flatten(Prism.tokenize(opening + text, grammar))];

	if (opening)
		tokens[0].text = tokens[0].text.slice(opening.length);
	return tokens;
}

/*
 * Takes neighbouring lines of a file, such as one side of a hunk. Returns for
 * each a list of { text, colour, isName }, whose texts add up to the line.
 */
export function tokenLines(path, lines) {
	const language = languageOf(path), hasSymbols = !WITHOUT_SYMBOLS.includes(language);
	const result = lines.map(() => []);
	let line = 0;

	for (const { text, colour } of tokensOf(language, lines.join("\n"))) {
		const separator = hasSymbols && !NAMELESS.includes(colour) ? /(\n|\b[A-Za-z_]\w*)/ : /(\n)/;

		text.split(separator).forEach((part, i) => {
			if (part === "\n")
				line++;
			else if (part)
				result[line].push({ text: part, colour, isName: i % 2 === 1 });
		});
	}
	return result;
}

/* The content may be other than the token's text, as when part of it is marked. */
export function tokenNode({ text, colour, isName }, content = text) {
	return colour || isName ? h(`span${colour ? `.syntax-${colour}` : ""}${isName ? ".symbol" : ""}`, content) : content;
}

/* The same as tokenLines(), but each line is a list of nodes. */
export function colouredLines(path, lines) {
	return tokenLines(path, lines).map(tokens => tokens.map(token => tokenNode(token)));
}

/* 8 if more of the continued lines then stand under their opening bracket, and otherwise 4. */
export function tabWidthOf(lines) {
	const columnAfter = (text, tab) =>
		[...text].reduce((column, c) => c === "\t" ? column + tab - column % tab : column + 1, 0);
	const aligned = tab => lines.filter((line, i) => {
		const opening = /^[^(]*\(/.exec(lines[i - 1]?.endsWith(",") ? lines[i - 1] : "");

		return opening && columnAfter(opening[0], tab) === columnAfter(/^\s*/.exec(line)[0], tab);
	}).length;

	return aligned(8) > aligned(4) ? 8 : 4;
}

/* The name that was clicked, if any. The end of a drag over text is no click. */
export function clickedName(event) {
	return getSelection().isCollapsed ? event.target.closest(".symbol")?.textContent : undefined;
}
