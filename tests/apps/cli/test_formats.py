"""Every spelling of a graph gives the clean file's result, and a bad file gives one clear line."""

import html.entities
import io
import itertools
import math
import resource

import numpy as np
import pytest

EDGES = [(0, 1, 1.5), (1, 2, -2), (2, 3, 0.25), (0, 3, 1), (3, 4, -0.75), (1, 4, 1)]
NAMES = ["Zoë", "bob", "Дуба", "料惠", "eve"]
J = np.zeros((5, 5))
for i, j, w in EDGES:
    J[i, j] = J[j, i] = w


def log_z(couplings):
    spins = np.array(list(itertools.product([-1, 1], repeat=len(couplings))))
    return math.log(np.exp(((spins @ np.triu(couplings, 1)) * spins).sum(axis=1)).sum())


def rows(form, name=str, edges=EDGES):
    return "".join(form.format(name(i), name(j), w) + "\n" for i, j, w in edges)


def grid(matrix, separator=" ", names=None):
    lines = [[f"{value:g}" for value in row] for row in matrix]
    if names:
        lines = [[name, *line] for name, line in zip(names, lines, strict=True)]
    return "".join(separator.join(line) + "\n" for line in lines)


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def from_one(i):
    return i + 1


def put(cli, content, name="data"):
    (cli.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def solve(cli, content, *flags):
    return cli.json("infer", "ising", "--data", put(cli, content), "-m", "exact", *flags)


CLEAN = rows("{} {} {}")
NAMED = NAMES.__getitem__
BANNER = "%%MatrixMarket matrix "
GML_NODES = "".join(f"node [ id {i} graphics [ id 9 ] ]\n" for i in range(5))

SPELLINGS = {
    "clean": CLEAN,
    "tabs": rows("{}\t{}\t{}"),
    "spaces and tabs": rows("{} {}\t{}"),
    "aligned": rows("  {:>3}\t\t{:>4}   {:>6} "),
    "commas": rows("{},{},{}"),
    "commas and blanks": rows("{}, {},\t{}"),
    "decimal commas": rows("{};{};{}").replace(".", ","),
    "decimal commas and tabs": rows("{}\t{}\t{}").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(".", ","),
    "comments": "# a, b; c\n% d\n" + rows("{} {} {} # e, f") + "  # end",
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "plus and typographic minus": rows("{} {} {:+}").replace("-", "\u2212"),
    "from one": rows("{} {} {}", from_one),
    "gaps": rows("{} {} {}", lambda i: 10 * i + 7),
    "huge ids": rows("{} {} {}", lambda i: 10**22 + i),
    "negative ids": rows("{} {} {}", lambda i: i - 2),
    "savetxt": rows("{:.18e} {:.18e} {:.18e}", float),
    "savetxt with a header": "# weight,source,target\n" + rows("{2},{0},{1}"),
    "count line": "5 6 \n" + rows("{} {} {}", from_one),
    "count line from zero": "A graph\n5 6\n" + CLEAN,
    "title": "Network from 2020\n\n" + CLEAN,
    "title and header": "Friends, and foes,\nExported,2024-01-02\n,,\nFrom,To,Sign\n"
    + rows("{},{},{}", NAMED),
    "header picks columns": "time,Weight (kg),TARGET, source \n" + rows("99,{2},{1},{0}"),
    "joined files": "".join("from,to,sign\n" + rows("{},{},{}", edges=[e]) for e in EDGES),
    "unknown header": "who,whom,trust\n" + rows("{},{},{}", NAMED),
    "i j J": "i j J\n" + CLEAN,
    "pandas index": ",source,target,weight\n" + rows("7,{},{},{}"),
    "pandas without names": ",0,1,2\n" + rows("7,{},{},{}"),
    "R": '"from" "to" "weight"\n' + rows('"1" "{}" "{}" {}', NAMED),
    "extra columns": rows("{},{},{},1407470400,x"),
    "spreadsheet margins": "sep=;\n" + rows(";{};{};{};;") + ";;;;;\n",
    "quoted": rows('"{}","{}","{}"'),
    "names": rows("{} {} {}", NAMED),
    "names with blanks": rows("{}\t{}\t{}", lambda i: f"Lee, Ann {i}"),
    "quoted names": rows("{},{},{}", lambda i: f'"a, ""b""\n{i}"'),
    "nodes named like a header": rows("{} {} {}", "uvwxy".__getitem__),
    "networkx": rows("{} {} {{'kind': 'a, b', 'weight': {}}}"),
    "networkx with NumPy": rows("{} {} {{'weight': np.float64({})}}"),
    "both directions": CLEAN + rows("{1} {0} {2}"),
    "halves": 2 * rows("{} {} {}", edges=[(i, j, w / 2) for i, j, w in EDGES]),
    "loops and zeros": CLEAN + "".join(f"{i} {i} 5\n" for i in range(5)) + "0 2 0\n",
    "matrix": grid(J),
    "matrix under a title and its size": "Couplings\n5\n" + grid(J, "\t"),
    "matrix with decimal commas": grid(J, ";").replace(".", ","),
    "upper triangle": grid(np.triu(J), ","),
    "lower triangle": grid(np.tril(J) + np.eye(5)),
    "matrix with names": ",".join(["", *NAMES]) + "\n" + grid(J, ",", NAMES),
    "matrix with a corner": ",".join(["name", *NAMES]) + "\n" + grid(J, ",", NAMES),
    "matrix from R": " ".join(NAMES) + "\n" + grid(J, " ", NAMES),
    "matrix with column names": ",".join(NAMES) + "\n" + grid(J, ","),
    "matrix with row names": grid(J, ",", NAMES),
    "matrix with an index": grid(J, ",", "01234"),
    "matrix under V1, V2": "V1,V2,V3,V4,V5\n" + grid(J, ","),
    "matrix under u, v, w": "u,v,w,x,y\n" + grid(J, ","),
    "pandas printed": "  source target weight\n"
    + "".join(f"{k}  {i} {j} {w}\n" for k, (i, j, w) in enumerate(EDGES)),
    "matrix from pandas": ",0,1,2,3,4\n" + grid(J, ",", "01234"),
    "matrix from pandas without index": "0,1,2,3,4\n" + grid(J, ","),
    "npy": npy(J),
    "npy in other layouts": npy(np.asfortranarray(np.triu(J).astype(">f4"))),
    "npy from Python 2": npy(J).replace(b"(5, 5), }  ", b"(5L, 5L), }"),
    "mtx": BANNER + "coordinate real symmetric\n%\n5 5 6\n" + rows("{1} {0} {2}", from_one),
    "mtx array": BANNER + "array real general\n5 5\n" + grid(J, "\n"),
    "gml": f'Creator "x ["\ngraph\n[{GML_NODES}'
    + rows("edge [source {} target {} value {}]")
    + "]",
    "dimacs": "c note\nc-----\np edge 5 6\n" + rows("e {} {} {}", from_one),
    "dimacs in columns": "p  edge  5  6\n" + rows("e  {}  {}  {}", from_one),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_give_the_clean_result(cli, spelling):
    result = solve(cli, SPELLINGS[spelling])
    assert (result["n"], result["edges"]) == (5, 6)
    assert result["log_z"] == pytest.approx(log_z(J), abs=1e-12)


UNWEIGHTED = {
    "plain": rows("{} {}"),
    "SNAP": "# Nodes: 5 Edges: 6\n# FromNodeId\tToNodeId\n" + rows("{}\t{}"),
    "count line": "5 6\n" + rows("{} {}", from_one),
    "title": "Network 2020\n" + rows("{} {}"),
    "names": rows("{},{}", NAMED),
    "names under a header": "Source,Target\n" + rows("{},{}", NAMED),
    "a header of plain words": "Person,Friend\n" + rows("{},{}", NAMED),
    "twin columns": "gene1 gene2\n" + rows("{} {}", NAMED),
    "nodes named like twin columns": rows("{} {}", lambda i: f"node{i + 1}"),
    "nodes named like a header": rows("{} {}", "uvwxy".__getitem__),
    "joined files": "".join("from,to\n" + rows("{},{}", edges=[edge]) for edge in EDGES),
    "joined files of names": "".join("from,to\n" + rows("{},{}", NAMED, [e]) for e in EDGES),
    "pandas between blanks": " source target\n"
    + "".join(f"{k} {i} {j}\n" for k, (i, j, _) in enumerate(EDGES)),
    "time column": "source,target,time\n" + rows("{},{},17"),
    "column of words": rows("{} {} friend"),
    "networkx": rows("{} {} {{}}"),
    "booleans": npy(J != 0),
    "pattern": BANNER + "coordinate pattern general\n5 5 6\n" + rows("{} {}", from_one),
}


@pytest.mark.parametrize("spelling", UNWEIGHTED)
def test_a_missing_weight_is_one(cli, spelling):
    assert solve(cli, UNWEIGHTED[spelling])["log_z"] == pytest.approx(log_z(1.0 * (J != 0)))


@pytest.mark.parametrize(
    "content, nodes",
    [
        ("10 9 1\n9 -3 1\n", ["-3", "9", "10"]),
        ("10 9 1\n9 x 1\n", ["10", "9", "x"]),
        ("010 9 1\n9 007 1\n", ["007", "9", "010"]),
        ("2.0 1 1\n2 3 1\n", ["1", "2", "3"]),
        ('"a ""b""",c,1\nc,#d,1\n', ['a "b"', "c", "#d"]),
        ("4 1\n2 3 1\n", ["1", "2", "3", "4"]),
        ("2 0\n", ["1", "2"]),
        (",9,2\n9,0,1\n2,1,0\n", ["2", "9"]),
        ('graph [ node [ id 2 label "&#233;&amp;" ] node [ id 1 label "A&M" ] ]', ["é&", "A&M"]),
        ('graph [ node [ id 2 label "x" ] node [ id 1 label "x" ] ]', ["1", "2"]),
    ],
)
def test_node_names_and_order(cli, content, nodes):
    assert solve(cli, content)["nodes"] == nodes


def test_gml_names_every_letter_of_latin_1(cli):
    codes = range(0xA0, 0x100)
    nodes = "".join(f'node [ id {c} label "&{html.entities.codepoint2name[c]};" ]' for c in codes)
    assert solve(cli, f"graph [ {nodes} ]")["nodes"] == [chr(code) for code in codes]


def test_a_noiseless_spike_is_solved_as_a_dense_matrix(cli):
    x = np.random.default_rng(1).choice([-1, 0, 1], 300, p=[0.1, 0.8, 0.1])
    data = put(cli, npy(np.outer(x, x) / math.sqrt(len(x))))
    result = cli.json("infer", "sparse-spike", "--data", data, "--seed", 1)
    assert result["kernel"].startswith("dense")
    assert abs(x @ result["estimate"]) == x @ x


def test_standard_input(cli):
    result = cli.json("infer", "ising", "--data", "-", "-m", "exact", input=CLEAN)
    assert result["log_z"] == pytest.approx(log_z(J))


def test_the_summary_counts_what_was_merged(cli):
    put(cli, "a b 1\na b 2\nb a -1\nb c 1\nc b -1\nc c 4\n")
    summary = cli.run("infer", "ising", "--data", "data", "-m", "pca").stdout
    for count in ["1 repeated row", "2 pairs", "2 opposite", "dropped 1 pair", "1 self-loop"]:
        assert count in summary


def test_the_diagonal_is_kept_once(cli):
    put(cli, BANNER + "coordinate real symmetric\n2 2 2\n1 1 3\n2 1 2\n")
    result = cli.json("infer", "ising", "--data", "data", "-m", "pca:spectrum=true")
    assert result["spectrum"] == pytest.approx([-1, 4])


def test_an_ambiguous_table_needs_a_format(cli):
    table = "0 1 2\n1 0 3\n2 3 0\n"
    assert "--format edges or" in cli.error("infer", "ising", "--data", put(cli, table))
    assert solve(cli, table, "--format", "matrix")["edges"] == 3
    assert solve(cli, table, "--format", "edges")["n"] == 4
    for edges in ["0 1 1\n1 2 1\n0 2 1\n", "0 1\n1 2\n0 2\n", "0 1\n1 2\n2 3\n"]:
        assert solve(cli, edges)["edges"] == 3


def test_an_ambiguous_first_line_needs_a_format(cli):
    table = "3 2\n1 2\n1 3\n"
    assert "--format edges or" in cli.error("infer", "ising", "--data", put(cli, table))
    assert solve(cli, table, "--format", "gset")["edges"] == 2
    assert solve(cli, table, "--format", "edges")["edges"] == 3


BAD = [
    ("", "no edges"),
    ("source,target,weight\n", "no edges"),
    (CLEAN + "2 4", "line 7: the weight is missing"),
    (CLEAN + "2", "line 7"),
    (CLEAN + "2 4 nan\n", "line 7: the weight must be a finite number"),
    (CLEAN + "2 4 1e999\n", "line 7"),
    (CLEAN + "2 4 1x\n", "line 7"),
    (CLEAN + "nan 4 1\n", "line 7: the node 'nan'"),
    ("from,to,weight\n-,-,-\n" + rows("{},{},{}"), "line 2: the node '-'"),
    (rows("{},{},{}") + "#N/A,4,1\n", "line 7: the node '#N/A'"),
    ("#REF!,bob,1\n" + rows("{},{},{}", NAMED), "line 1: the node '#REF!'"),
    (rows("{},{}", NAMED) + "bob,#N/A\n", "line 7: the node '#N/A'"),
    ("ann,#rain,1\n#rain,bob,2\nann,bob,1\n", "line 2: '#rain,bob,2' could be a comment"),
    ("Oslo\t%C3%85land\n%C3%85land\tRiga\nOslo\tRiga\n", "line 2: '%C3%85land?Riga' could be"),
    ('from,to\nann,"Lot # 1"\nbob,ann # met\nbob,Lot # 2\n', "line 3: '# met' could be a comment"),
    ("900000000 1\n899999999 5\n", "line 1: '900000000 1' could be an edge"),
    ("c roads\np sp 3 2\na 1 2 7\na 2 3 4\n", "line 2: expected 'p edge"),
    (CLEAN + "2.5 4 1\n", "line 7: the node '2.5'"),
    (CLEAN + "2 4 1,200\n", "line 7: the weight '1,200' could hold"),
    ("2 4 oops\n" + CLEAN, "line 1"),
    ("x,y,n/a\n" + rows("{},{},{}", NAMED), "line 1"),
    (rows("{},{},{}") + "2,4,0,5\n", "line 7: the row has 4 fields"),
    (rows("{},{},{}") + "Total,,1\n", "line 7"),
    (rows("{},{},{}") + '2,"4,1\n', "line 7: a quote"),
    (rows("{} {}") + "2 4 -1\n", "line 7"),
    ("from,to,a,b\n" + rows("{},{},{},3"), "line 1: either 'a' or 'b'"),
    ("5 7\n" + CLEAN, "line 1: '5 7' announces 7 edges, but the file has 6"),
    ("5 8\n" + rows("{} {}", from_one), "line 1"),
    ("4 6\n" + CLEAN, "line 6: node '4' is out of range"),
    ("% bip unweighted\n1 1\n1 2\n2 1\n", "bipartite"),
    (grid(J[:4]), "square"),
    (grid(np.eye(6)[:5]), "square"),
    (grid(J).strip()[:-2], "line 5"),
    (grid(J).replace("0.25", "nan", 1), "line 3"),
    (grid(J).replace("0.25", "0.5", 1), "neither symmetric nor triangular: row 3, column 4"),
    ("n/a,1.5,-2\n1.5,0,3\n-2,3,0\n", "line 1"),
    ("0,1.5,(2),0\n1.5,0,3,1\n(2),3,0,3\n0,1,3,0\n", "line 1: an entry"),
    (",a,b,c\na,0,1,1\nb,1,0,1\nc,1,1,0\nTotal,2,2,2\n", "line 5: a matrix must be square"),
    (",a,b\na,0,1\na,1,0\n", "two nodes are named 'a'"),
    (npy(J)[:-1], "needs 200 bytes"),
    (npy(J)[:30], "cut short"),
    (npy(J[:4]), "square"),
    (npy(J * 1j), "'<c16'"),
    (npy(np.where(J == 0.25, np.nan, J)), "row 3, column 4 is nan"),
    (npy(np.asfortranarray([[0, np.nan], [1, 0]])), "row 1, column 2 is nan"),
    (npy(np.asfortranarray([[0, 2], [1, 0]])), "row 1, column 2 is 2, but"),
    (BANNER + "coordinate real general\n2 2 2\n1 2 1\n", "line 2: the header announces 2"),
    (BANNER + "coordinate real general\n2 2 1\n0 2 1\n", "line 3: the index '0'"),
    (BANNER + "coordinate real general\n2 2 1\n1 3 1\n", "line 3: the index '3'"),
    (BANNER + "array real symmetric\n2 2\n1\n2\n", "line 4: the file ends"),
    ("graph [\nnode [ id 1 ]\nnode [ id 2", "line 3: the file ends"),
    ("graph [ node [ id 1 ]\nedge [ source 1 target 2 ] ]", "line 2: the edge names node '2'"),
    ("graph [ node [ id 1 ]\nnode [ id 1 ] ]", "line 2: two nodes"),
    (CLEAN.encode("utf-16"), "UTF-8"),
    (b"\x1f\x8b\x08\x00", "gzip"),
    ('<?xml version="1.0"?>\n<gexf a="b">\n', "not read"),
    ("MARKOV 1 2 0", "UAI"),
]


@pytest.mark.parametrize("content, cause", BAD, ids=range(len(BAD)))
def test_bad_data_are_refused(cli, content, cause):
    message = cli.error("infer", "ising", "--data", put(cli, content, "bad.txt"))
    assert "bad.txt" in message and cause in message


def huge_npy():
    return npy(J).replace(b"(5, 5), }" + b" " * 12, b"(1000000, 1000000), }")


@pytest.mark.parametrize(
    "content",
    [
        "5 1000000000000\n" + CLEAN,
        "1000000000000 6\n" + CLEAN,
        BANNER + "coordinate real general\n9 9 1000000000000\n1 2 1\n",
        BANNER + "array real general\n1000000 1000000\n1\n",
        "p edge 1000000000000 1\ne 1 2\n",
        huge_npy(),
    ],
    ids=range(6),
)
def test_a_huge_claim_is_refused_with_its_size(cli, content):
    assert " TB" in cli.error("infer", "ising", "--data", put(cli, content))


def test_the_process_limit_counts(cli):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    if cli.run("models", preexec_fn=limit, status=None).returncode != 0:
        pytest.skip("a sanitizer build cannot start under an address-space limit")
    put(cli, "50000000 1\n1 2 1\n")
    assert " GB" in cli.error("infer", "ising", "--data", "data", preexec_fn=limit)
    put(cli, "4000000000 12\n3999999999 5\n7 8\n")  # large ids take no more room than small ones
    cli.run("infer", "ising", "--data", "data", "-m", "exact", preexec_fn=limit)
    # A block model needs room for its edges, not for the 3 × 10⁷ pairs from which it picks them.
    many_groups = ["sbm", "n=20000", "q=1000", "c=3", "eps=0", "--seed", 1, "-o", "out"]
    cli.run("generate", *many_groups, preexec_fn=limit)


def marginals(cli, content, *flags):
    return cli.json("infer", put(cli, content, "model.uai"), "-m", "exact", *flags)["marginals"]


def test_the_last_variable_of_a_uai_scope_changes_fastest(cli):
    for scope, first, second in [("0 1", [6, 15], [5, 7, 9]), ("1 0", [9, 12], [3, 7, 11])]:
        found = marginals(cli, f"MARKOV 2 2 3 1 2 {scope} 6 1 2 3 4 5 6")
        assert found[0] == pytest.approx(np.array(first) / 21)
        assert found[1] == pytest.approx(np.array(second) / 21)


BAYES = "BAYES\n2\n2 2\n2\n1 0\n2 0 1\n2 .25 .75\n4 .9 .1 .2 .8\n"


@pytest.mark.parametrize("evidence", ["1 1 0", "1\n1 1 0\n"])
def test_evidence_is_read_only_when_named(cli, evidence):
    put(cli, evidence, "model.uai.evid")
    assert marginals(cli, BAYES)[0] == pytest.approx([0.25, 0.75])
    assert marginals(cli, BAYES, "--evidence", "model.uai.evid")[0] == pytest.approx([0.6, 0.4])


def test_a_uai_model_may_have_comments_and_repeated_scopes(cli):
    model = "c\nc a comment\nMARKOV 2 2 2 2 2 0 1 2 1 0 4 1 2 3 4 4 1 10 1 1"
    assert marginals(cli, model)[0] == pytest.approx([3 / 37, 34 / 37])


def test_uai_constants_and_entries_beyond_a_double(cli):
    put(cli, "MARKOV 1 2 2 0 1 0 1 1e400 2 1e-400 3e-400", "model.uai")
    assert cli.json("infer", "model.uai", "-m", "exact")["log_z"] == pytest.approx(math.log(4))


@pytest.mark.parametrize(
    "content, cause",
    [
        (BAYES[:-4], "line 8: the file ends"),
        (BAYES + "7\n", "line 9"),
        (BAYES.replace(".9", "-.9"), "line 8"),
        (BAYES.replace(".9", "nan"), "line 8"),
        (BAYES.replace("4 .9", "3 .9"), "line 8: the table of factor 1"),
        (BAYES.replace("2 0 1", "2 0 2"), "line 6: variable 2 is out of range"),
        (BAYES.replace("2 0 1", "3 0 1 1"), "line 6: factor 1"),
        ("MARKOV\n1000000000000\n", " TB"),
    ],
)
def test_bad_models_are_refused(cli, content, cause):
    message = cli.error("infer", put(cli, content, "bad.uai"))
    assert "bad.uai" in message and cause in message


@pytest.mark.parametrize("evidence", ["1 2 0", "1 0 2", "2 0 1", "2 0 1 0 0", "2 1 0 1 1 0 0", ""])
def test_bad_evidence_is_refused(cli, evidence):
    put(cli, evidence, "bad.evid")
    assert "bad.evid" in cli.error("infer", put(cli, BAYES, "m.uai"), "--evidence", "bad.evid")
