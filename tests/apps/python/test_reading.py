"""Data as people have them: read one way through the command and Python, or refused."""

import gzip
import io
import itertools
import math
import pickle
import resource
import unicodedata

import dimod
import igraph
import networkx
import numpy as np
import pandas
import planted
import pytest
import scipy.io
import scipy.sparse

PAIRS = "ann,bo\nbo,cy\ncy,ann\ncy,di\n"
SIGNED = "ann,bo,1\nbo,cy,-1\ncy,ann,-1\ncy,di,1\n"
WORDS = SIGNED.replace("-1", "enemy").replace("1", "ally")


def log_sum(energies):
    return float(np.logaddexp.reduce(-np.array(energies)))


def weights_by_name(instance):
    """{(name, name): weight} over one triangle and the diagonal."""
    names = [*map(str, instance.nodes or range(instance.n))]
    entries = scipy.sparse.coo_array(instance.observation)
    found = zip(entries.row, entries.col, entries.data, strict=True)
    return {(names[i], names[j]): w for i, j, w in found if names[i] <= names[j]}


def flags(keywords):
    def text(value):
        if isinstance(value, dict):
            return ",".join(f"{word}={number}" for word, number in value.items())
        if isinstance(value, bool):
            return "yes" if value else "no"
        return ",".join(map(str, value)) if isinstance(value, tuple) else value

    return [
        w for key, value in keywords.items() for w in (f"--{key.replace('_', '-')}", text(value))
    ]


class Both:
    """Gives a file to the command and to Python, and checks that they agree."""

    def __init__(self, cli):
        self.cli = cli

    def put(self, content, name):
        path = self.cli.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def prepare(self, content, model, name, keywords):
        path = self.put(content, name)
        if "truth" in keywords:
            keywords["truth"] = self.put(keywords["truth"], "truth.txt")
        return path, ["infer", model, "--data", path, *flags(keywords), "--seed", 1]

    def read(self, content, model="ising", name="data.txt", **keywords):
        path, words = self.prepare(content, model, name, keywords)
        printed = self.cli.json(*words, "-m", "anneal" if model == "qubo" else "pca", status=None)
        instance = planted.observe(model, path, **keywords)
        assert instance.nodes == printed["nodes"]
        assert instance.notes == printed["notes"][: len(instance.notes)]
        assert instance.notes[0].startswith("read as ")
        return instance

    def refuse(self, content, model="ising", name="data.txt", **keywords):
        path, words = self.prepare(content, model, name, keywords)
        message = self.cli.error(*words).removeprefix("planted: ").strip()
        with pytest.raises(ValueError) as raised:
            planted.infer(planted.observe(model, path, **keywords))
        assert str(raised.value).startswith(message)
        return message


@pytest.fixture
def both(cli):
    return Both(cli)


def frame_of(csv, **how):
    return pandas.read_csv(io.StringIO(csv), **how)


@pytest.mark.parametrize("header", ["Winner,Loser", "Quelle,Ziel", "勝者,敗者", "0,1"])
@pytest.mark.parametrize("separator", ", \t;")
def test_a_header_in_any_words_is_found(both, header, separator):
    joined = f"{header}\n{PAIRS}{header}\nann,di\n".replace(",", separator)
    read = both.read(joined)
    assert weights_by_name(read) == weights_by_name(both.read(PAIRS + "ann,di\n"))
    assert "with a header" in read.notes[0] and header.split(",")[0] in read.notes[0]


def test_another_isolated_pair_makes_a_header_doubtful(both):
    table = f"Winner,Loser\n{PAIRS}eve,flo\n"
    assert "--header" in both.refuse(table)
    assert both.read(table, header=True).n == 6
    assert both.read(table, header=False).n == 8
    assert both.read(f"x,y\ny,x\n{PAIRS}").n == 6
    assert both.read(f"x,y,1\n{SIGNED}").n == 6


def test_a_name_that_recurs_only_late_is_no_header(both):
    path = "".join(f"n{k},n{k + 1}\n" for k in range(500))
    assert both.read(f"ann,bo\n{path}bo,n7\n").n == 503


@pytest.mark.parametrize(
    "row", ["{} {};", "{}\t{};", "{},{};", "{} {},", "({}, {})", "{} -> {}", "{}: {}"]
)
def test_marks_in_each_row_are_not_part_of_names(both, row):
    table = "".join(row.format(i, j) + "\n" for i, j in [(1, 0), (2, 0), (2, 1), (3, 2)])
    try:
        assert planted.observe("ising", both.put(table, "marked.txt")).nodes == [*"0123"]
    except ValueError:
        both.refuse(table)


def test_columns_are_chosen_by_number_or_name(both):
    times = "31220 0 1\n31220 0 2\n31240 1 2\n31260 0 1\n"
    assert "source column 1" in both.read(times).notes[0]
    assert "'31220'" in both.read(times).notes[0]
    chosen = both.read(times, columns=(2, 3))
    assert weights_by_name(chosen) == {("0", "1"): 2, ("0", "2"): 1, ("1", "2"): 1}
    assert "not used: column 1" in chosen.notes[0]
    bare = planted.observe("ising", frame_of(times, sep=" ", header=None), columns=(2, 3))
    assert weights_by_name(bare) == weights_by_name(chosen)
    named = "when,who,whom,a,b\n" + "".join(f"7,{row},2,3\n" for row in PAIRS.split())
    assert "--columns" in both.refuse(named)
    for data in (
        both.read(named, columns=("WHO", "whom", "b")),
        both.read(named, columns=(2, 3, 5)),
        planted.observe("ising", frame_of(named), columns=("who", "whom", "b")),
    ):
        assert set(weights_by_name(data).values()) == {3}
    assert "'when', 'who', 'whom'" in both.refuse(named, columns=("who", "hwom"))
    assert "twice" in both.refuse(named, columns=(2, 2))
    assert "does not apply" in both.refuse("p edge 2 1\ne 1 2\n", header=True)


def test_lists_of_neighbours(both):
    ring = "".join(" ".join(str((i + k) % 10) for k in range(4)) + "\n" for i in range(10))
    assert len(weights_by_name(both.read(ring, name="ring.adjlist"))) == 30
    assert "--format adjlist" in both.refuse(ring)
    assert len(weights_by_name(both.read(ring, format="adjlist"))) == 30


@pytest.mark.parametrize("model", ["ising", "noisy-edges", "sbm"])
@pytest.mark.parametrize("header", ["source,target,relation\n", "a,b,type\n", ""])
def test_signs_as_words(both, model, header):
    assert "--values" in both.refuse(header + WORDS, model)
    if header:
        with pytest.raises(ValueError, match="values="):
            planted.observe(model, frame_of(header + WORDS))
    values = {"ally": 1, "enemy": -1}
    expected = weights_by_name(both.read(SIGNED))
    assert weights_by_name(both.read(header + WORDS, values=values)) == expected
    frame = frame_of(header + WORDS, header=0 if header else None)
    assert weights_by_name(planted.observe("ising", frame, values=values)) == expected
    assert "'enemy'" in both.refuse(header + WORDS, values={"ally": 1})


def test_words_are_found_in_a_sorted_file_and_beside_weights(both):
    allies = "".join(f"{k},{k + 1},ally\n" for k in range(300))
    assert "--values" in both.refuse(f"source,target,relation\n{allies}0,2,enemy\n")
    assert "not used: 'relation'" in both.read(f"source,target,relation\n{allies}").notes[0]
    weighted = "source,target,relation,weight\n" + WORDS.replace("\n", ",2\n")
    assert "--values" in both.refuse(weighted, "noisy-edges")


def test_weights_that_a_model_drops(both):
    for model in ("sbm", "coloring"):
        assert "noisy-edges" in both.refuse(SIGNED, model)
    assert both.read(SIGNED, "sbm", columns=(1, 2)).n == 4
    assert "not used: the weights" in both.read(SIGNED.replace("-1", "3"), "sbm").notes[0]
    assert "not used" not in both.read(SIGNED, "noisy-edges").notes[0]
    assert "signs" in both.read(SIGNED.replace("-1", "-3"), "noisy-edges").notes[0]
    assert "--values 0=-1" in both.refuse(SIGNED.replace("-1", "0"), "noisy-edges")
    recoded = both.read(SIGNED.replace("-1", "0"), "noisy-edges", values={0: -1})
    assert weights_by_name(recoded) == weights_by_name(both.read(SIGNED))
    points = np.random.default_rng(1).normal(size=(150, 2))
    for n in (12, 150):
        with pytest.raises(ValueError, match="cards"):
            planted.observe("sbm", np.exp(points[:n] @ points[:n].T / 9))


def test_direction_is_named_when_it_is_dropped(both):
    assert "direction" in both.read(PAIRS + "bo,ann\n").notes[0]
    assert "direction" in planted.observe("sbm", networkx.DiGraph([(0, 1), (1, 2)])).notes[0]
    assert "direction" not in planted.observe("sbm", networkx.path_graph(3)).notes[0]
    assert "opposite" in both.refuse("a b 1\nb a -1\nb c 2\nc b -2\n")


Q = np.array([[-3, 2, 0], [0, 1, -4], [0, 0, -1]])
Q_FORMS = ["-3 2 0\n0 1 -4\n0 0 -1\n", "0 0 -3\n0 1 2\n1 1 1\n1 2 -4\n2 2 -1\n"]


@pytest.mark.parametrize("content", Q_FORMS)
def test_an_uneven_diagonal_is_refused_by_every_method_of_the_posterior(both, content):
    message = both.refuse(content)
    assert "qubo" in message and "--fields" in message
    instance = both.read(content)
    assert "the diagonal" in instance.notes[0]
    assert {result.method for result in planted.compare(instance, seed=1)} == {
        "pca",
        "bethe-hessian",
    }
    symmetric = Q + np.triu(Q, 1).T
    assert planted.spectrum(instance) == pytest.approx(np.linalg.eigvalsh(symmetric))
    with pytest.raises(ValueError, match="qubo"):
        instance.energy([1, 1, 1])
    assert planted.observe("ising", Q, ignore_diagonal=True).energy([1, 1, 1]) == 2
    assert planted.infer(both.read(content, "qubo"), "anneal", seed=1).best_energy == -5


@pytest.mark.parametrize("seed", range(12))
def test_qubo_matches_enumeration(both, seed):
    rng = np.random.default_rng(seed)
    n, beta = rng.integers(4, 9), rng.uniform(-1, 2)
    q = rng.normal(size=(n, n)) * (rng.random((n, n)) < 0.7) + np.diag(rng.normal(size=n))
    q = [q, np.triu(q), q + q.T][seed % 3]
    states = np.array([*itertools.product([0, 1], repeat=n)])
    energies = beta * np.einsum("si,ij,sj->s", states, q, states)
    rows = "".join(f"{i} {j} {q[i, j]}\n" for i, j in np.argwhere(q))
    scipy.io.mmwrite(both.cli.folder / "q.mtx", scipy.sparse.coo_array(q))
    np.savetxt(both.cli.folder / "q.txt", q)
    files = [both.put(rows, "q.edges"), both.cli.folder / "q.mtx", both.cli.folder / "q.txt"]
    for data in [q, scipy.sparse.csr_array(q), networkx.DiGraph(q), *files]:
        instance = planted.observe("qubo", data, beta=beta)
        exact = planted.infer(instance, "exact")
        assert exact.log_z == pytest.approx(log_sum(energies))
        assert exact.means == pytest.approx(np.exp(-energies - log_sum(energies)) @ states)
    printed = both.cli.json(
        "infer", "qubo", f"beta={beta}", "--data", "q.edges", "-m", "anneal", "--seed", 1
    )
    assert printed["best_energy"] == pytest.approx(energies.min())


@pytest.mark.parametrize("n", [7, 130])
@pytest.mark.parametrize("vartype, model", [("SPIN", "ising"), ("BINARY", "qubo")])
def test_a_dimod_model_has_dimod_s_energy(vartype, model, n):
    rng = np.random.default_rng(n)
    names = [("site", int(k)) for k in rng.permutation(n)]
    pairs = {pair: rng.normal() for pair in itertools.combinations(names, 2)}
    bqm = dimod.BinaryQuadraticModel(
        dict(zip(names, rng.normal(size=n), strict=True)), pairs, 3.25, vartype
    )
    instance = pickle.loads(pickle.dumps(planted.observe(model, bqm)))
    result = planted.infer(instance, "anneal", seed=1)
    state = dict(zip(result.nodes, result.estimate, strict=True))
    assert result.best_energy == pytest.approx(bqm.energy(state), rel=1e-12)
    if n < 10:
        every = dimod.ExactSolver().sample(bqm).record.energy
        assert result.best_energy == pytest.approx(every.min())
        for either in ("ising", "qubo"):
            assert planted.infer(planted.observe(either, bqm), "exact").log_z == pytest.approx(
                log_sum(every)
            )
    with pytest.raises(ValueError, match="ising or qubo"):
        planted.observe("sbm", bqm)
    with pytest.raises(TypeError, match="linear terms"):
        planted.observe(model, dimod.to_networkx_graph(bqm))


CLUBS = ["ann,f,x", "bo,m,x", "cy,f,y", "di,m,y"]
NODE_TABLES = {
    "Id,gender,club": CLUBS,
    "Id,Label,timeset,club": [f"{row[:-4]},{row[:-4].title()},,{row[-1]}" for row in CLUBS],
    "club,gender,member": [",".join(row.split(",")[::-1]) for row in CLUBS],
}


@pytest.mark.parametrize("header", NODE_TABLES)
def test_the_label_column_is_named_and_never_guessed(both, header):
    table = "\n".join([header, *NODE_TABLES[header]]) + "\n"
    message = both.refuse(SIGNED, "noisy-edges", truth=table)
    assert "--label-column" in message and "'club'" in message
    for column in ("club", str(header.split(",").index("club") + 1)):
        read = both.read(SIGNED, "noisy-edges", truth=table, label_column=column)
        assert read.truth.tolist() == [-1, -1, 1, 1]
        assert any("'club'" in note for note in read.notes)
    edges, nodes = frame_of(SIGNED, header=None), frame_of(table)[::-1]
    with pytest.raises(ValueError, match="label_column="):
        planted.observe("noisy-edges", edges, truth=nodes)
    read = planted.observe("noisy-edges", edges, truth=nodes, label_column="club", rho=0.1)
    assert read.truth.tolist() == [-1, -1, 1, 1]
    told = planted.infer(read, "exact", reveal=nodes[:1], label_column="club")
    assert told.estimate.tolist() == [-1, -1, 1, 1]
    words = ["infer", "noisy-edges", "rho=0.1", "--data", "data.txt", "--label-column", "club"]
    assert both.cli.json(*words, "--reveal", "truth.txt")["estimate"] == [-1, -1, 1, 1]
    assert "--label-column needs" in both.cli.error(*words)


def test_a_hash_in_a_field_is_part_of_the_name(both):
    table = "ann,Lot # a\nbo,Lot # b\nLot # a,bo\n"
    assert both.read(table).nodes == ["ann", "Lot # a", "bo", "Lot # b"]
    words = ["infer", "ising", "--data", "data.txt", "-m", "anneal"]
    both.cli.run(*words, "-o", "out")
    assert both.cli.json(*words, "--truth", "out/nodes.csv")["overlap"] == 1
    assert "comment" in both.refuse(PAIRS + "di,ann # met twice\n")


@pytest.mark.parametrize(
    "twins",
    [
        ("Bo", "bo"),
        ("René", unicodedata.normalize("NFD", "René")),
        ("Ann Lee", "Ann\xa0Lee"),
        ("O'Neil", "O’Neil"),
        ("ÅSA", "åsa"),
        ("007", "7"),
    ],
)
def test_names_that_nearly_match_are_pointed_out(both, twins):
    table = f"x,{twins[0]},1\nx,{twins[1]},1\nx,Renè,1\n"
    graph = networkx.star_graph(["x", *twins, "Renè"])
    for read in (both.read(table), planted.observe("ising", graph)):
        (note,) = [note for note in read.notes if "nearly match" in note]
        assert read.n == 4 and all(name in note for name in twins) and "Renè" not in note


@pytest.mark.parametrize(
    "table",
    [
        "source,weight\n1,2\n2,3\n3,2\n",
        "source,weight\nann,1\nbo,1\n",
        "source,time,weight\n1,5,2\n2,6,3\n",
        "who,corr\nann,0.5\nbo,0.25\ncy,0.75\n",
    ],
)
def test_a_missing_column_is_refused(both, table):
    both.refuse(table)
    with pytest.raises(ValueError):
        planted.observe("ising", frame_of(table))


@pytest.mark.parametrize("mark", ["NA", "", "nan", "-"])
@pytest.mark.parametrize("side", [np.equal, np.less, np.greater, np.less_equal, np.greater_equal])
def test_blanks_where_nothing_is_needed(both, side, mark):
    for n in (3, 6, 120):
        full = np.triu(np.random.default_rng(n).integers(1, 9, (n, n)) / 4, 1)
        full += full.T
        blanked = np.where(side(*np.indices((n, n))), np.nan, full)
        frame = pandas.DataFrame(blanked, *2 * [[f"v{k}" for k in range(n)]])
        found = [both.read(frame.to_csv(na_rep=mark)), planted.observe("ising", frame)]
        if mark:
            found.append(both.read(frame.to_csv(na_rep=mark, index=False, header=False, sep=" ")))
        for instance in [*found, planted.observe("ising", blanked)]:
            assert np.array_equal(scipy.sparse.coo_array(instance.observation).toarray(), full)
    frame.iloc[1, 2] = frame.iloc[2, 1] = np.nan
    assert "missing" in both.refuse(frame.to_csv(na_rep=mark))


CYCLE = networkx.cycle_graph(range(1, 7))
MATRIX = networkx.to_pandas_adjacency(CYCLE, dtype=int)
NAMED_MATRIX = MATRIX.add_prefix("v").rename(index="v{}".format)


@pytest.mark.parametrize(
    "csv",
    [
        MATRIX.to_csv(index=False),
        MATRIX.to_csv(),
        NAMED_MATRIX.to_csv(),
        NAMED_MATRIX.to_csv(index=False),
        "source,target,0\n" + "".join(f"v{i},v{j},1\n" for i, j in CYCLE.edges),
        "level_0,level_1,0\n" + "".join(f"v{i},v{j},1\n" for i, j in CYCLE.edges),
        "from,to,2019\n" + "".join(f"v{i},v{j},1\n" for i, j in CYCLE.edges),
        "TF,gene,log2FC\n" + "".join(f"v{i},v{j},1\n" for i, j in CYCLE.edges),
        "name,name\n" + "".join(f"v{i},v{j}\n" for i, j in CYCLE.edges),
    ],
    ids=range(9),
)
def test_a_table_is_the_same_kind_as_a_file_and_as_a_frame(both, csv):
    for read in (both.read(csv), planted.observe("ising", frame_of(csv))):
        assert read.n == 6 and [*weights_by_name(read).values()] == 6 * [1]


def test_a_frame_that_is_nearly_a_matrix_is_no_list_of_edges():
    for frame in (NAMED_MATRIX.assign(club=0), pandas.DataFrame(np.eye(18, 14, dtype=int))):
        with pytest.raises(ValueError):
            planted.observe("sbm", frame)


def test_what_may_be_a_quadratic_form_or_its_entries_is_refused(both):
    assert "--format" in both.refuse("1 2 -4\n0 3 1\n2 0 -1\n", "qubo")


LATE = "".join(f"{k},{k + 1},{{}}\n" for k in range(120))


@pytest.mark.parametrize(
    "table",
    [
        "source,target,sign,weight\n" + SIGNED.replace("\n", ",2\n"),
        "source,target,type\n" + SIGNED,
        "source,target,relation\n" + WORDS.replace("ally", ""),
        "source,target,relation\n" + LATE.replace("{}", "") + "0,2,enemy\n",
        "source,target,type\n" + LATE.replace("{}", "+") + "0,2,-\n",
        "id,user,friend\n1,10,11\n2,10,12\n3,11,12\n4,12,13\n",
    ],
    ids=range(6),
)
def test_signs_in_a_column_that_would_be_left_out_are_refused(both, table):
    assert "--columns" in both.refuse(table, "noisy-edges")
    with pytest.raises(ValueError, match="columns="):
        planted.observe("noisy-edges", frame_of(table))


def test_attributes_count_however_late_they_come(both):
    listed = LATE.replace(",", " ") + "0 2 {'bias': -2}\n"
    assert weights_by_name(both.read(listed))["0", "2"] == -2
    with pytest.raises(ValueError, match="nan"):
        planted.observe(
            "ising", networkx.Graph([(0, 1, {"weight": math.nan}), (1, 2, {"weight": 1})])
        )


def test_parallel_edges_add_up(both):
    edges = (
        "edge [ source 0 target 1 weight 0.5 ] edge [ source 1 target 0 weight NP.FLOAT64(0.25) ]"
    )
    gml = f"graph [ multigraph 1 node [ id 0 ] node [ id 1 ] {edges} ]"
    assert weights_by_name(both.read(gml)) == {("0", "1"): 0.75}
    assert weights_by_name(both.read(gml.replace("multigraph", "directed"))) == {("0", "1"): 0.375}
    graphs = [
        networkx.MultiGraph([(0, 1, {"weight": 0.5}), (1, 0, {"weight": 0.25})]),
        igraph.Graph([(0, 1), (1, 0)], edge_attrs={"weight": [0.5, 0.25]}),
    ]
    for graph in graphs:
        assert weights_by_name(planted.observe("ising", graph)) == {("0", "1"): 0.75}


@pytest.mark.parametrize("problem", ["band 3 3 2", "qubo 0 3 0 2", "tw 3 2"])
def test_other_dimacs_problems_are_refused(both, problem):
    assert "DIMACS" in both.refuse(f"p {problem}\ne 1 2\ne 2 3\n")


@pytest.mark.parametrize(
    "first, types",
    [
        (0, ("int64", "int64")),
        (0, ("Int64", "Int64")),
        (0, ("float64", "int32")),
        (-4, ("object", "string")),
        (0, ("category", "float32")),
        (9 * 10**18, ("uint64", "int64")),
    ],
)
@pytest.mark.parametrize("names", [("Source", "Target", "corr"), ("x", "y", "Weight"), (0, 1, 2)])
def test_a_frame_is_read_as_its_file(both, names, first, types):
    ends = first + np.array([[9, 2], [2, 11], [11, 9], [5, 2]])
    frame = pandas.DataFrame({names[k]: pandas.Series(ends[:, k]).astype(types[k]) for k in (0, 1)})
    frame[names[2]] = [0.5, -1, 2, 4]
    read, expected = (
        planted.observe("ising", frame),
        both.read(frame.to_csv(index=False, header=names[0] != 0)),
    )
    assert [*map(str, read.nodes)] == expected.nodes == [str(first + k) for k in (2, 5, 9, 11)]
    assert weights_by_name(read) == weights_by_name(expected)
    assert sorted(weights_by_name(read).values()) == [-1, 0.5, 2, 4]


def test_a_first_edge_that_pandas_took_for_a_header_is_refused():
    with pytest.raises(ValueError, match="header=None"):
        planted.observe("ising", frame_of(PAIRS))


def test_an_edge_attribute_by_another_name(both):
    graph = networkx.Graph([(0, 1, {"bias": -2}), (1, 2, {"bias": 0.5})])
    listed = "\n".join(networkx.generate_edgelist(graph)) + "\n"
    for read in (
        planted.observe("ising", graph),
        both.read("\n".join(networkx.generate_gml(graph))),
        both.read(listed),
    ):
        assert weights_by_name(read) == {("0", "1"): -2, ("1", "2"): 0.5}
        assert "weight 'bias'" in read.notes[0]
    networkx.set_edge_attributes(graph, 3, "length")
    with pytest.raises(ValueError, match="either 'bias' or 'length'"):
        planted.observe("ising", graph)
    assert set(weights_by_name(planted.observe("ising", graph, weight="length")).values()) == {3}


def test_values_with_names_are_matched_by_name():
    graph = networkx.path_graph([2, 0, 1])
    fields = pandas.Series([0.5, 0, -2])
    expected = planted.infer(
        planted.observe("ising", graph, fields=[-2, 0.5, 0]), "exact"
    ).marginals
    for by_name in (
        fields,
        fields.to_dict(),
        {0: 0.5, 2: -2},
        fields.to_frame(),
        pandas.DataFrame({0: -fields, 1: fields}),
    ):
        built = planted.factor_graph(graph, fields=by_name)
        assert planted.infer(built, "exact").marginals == pytest.approx(expected)
    built = planted.factor_graph(edges=[(2, 0), (0, 1)], fields=fields[::-1])
    assert planted.infer(built, "exact").marginals[[2, 0, 1]] == pytest.approx(expected)
    from_one = pandas.DataFrame({"source": [1, 2], "target": [2, 3]})
    with pytest.raises(ValueError, match="no node '0'"):
        planted.observe("ising", from_one, fields=fields)


def test_stored_zeros_are_no_entries(both):
    complete = scipy.sparse.csr_array(1 - np.eye(6))
    upper = complete.multiply(np.triu(np.ones((6, 6))))
    scipy.io.mmwrite(both.cli.folder / "upper.mtx", upper)
    assert upper.nnz == 30
    energies = [-0.4 * (sum(s) ** 2 - 6) / 2 for s in itertools.product([-1, 1], repeat=6)]
    for data in (upper, both.cli.folder / "upper.mtx"):
        assert planted.infer(
            planted.observe("ising", data, beta=0.4), "exact"
        ).log_z == pytest.approx(log_sum(energies))


@pytest.mark.parametrize("noise", [0, 0.3])
def test_a_generator_s_directed_data_are_refused(noise):
    def generate(rng, n=8):
        upper = np.triu(np.ones((n, n)), 1)
        return np.ones(n), scipy.sparse.csr_array(
            upper - upper.T + noise * upper * rng.normal(size=(n, n))
        )

    planted.define_model("arrows", generate, lambda data: data)
    with pytest.raises(ValueError, match="directed"):
        planted.generate("arrows")


def test_gzip(both):
    expected = weights_by_name(both.read(SIGNED))
    packed = gzip.compress(SIGNED.encode())
    assert weights_by_name(both.read(packed, truth=gzip.compress(b"1\n1\n2\n2\n"))) == expected
    members = b"".join(gzip.compress(line.encode()) for line in SIGNED.splitlines(keepends=True))
    assert weights_by_name(both.read(members)) == expected
    assert "cut short" in both.refuse(packed[:-9])
    assert "damaged" in both.refuse(packed[:-8] + bytes(8))
    assert both.cli.json("infer", both.put(gzip.compress(b"MARKOV 1 2 0"), "m.uai.gz"))[
        "log_z"
    ] == pytest.approx(math.log(2))


def test_a_gzip_stream_past_the_memory_limit_is_refused(both):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    if both.cli.run("models", preexec_fn=limit, status=None).returncode != 0:
        pytest.skip("a sanitizer build cannot start under an address-space limit")
    both.put(1000 * gzip.compress(b"0 1\n" * 4_000_000), "bomb.gz")
    assert "expands" in both.cli.error("infer", "ising", "--data", "bomb.gz", preexec_fn=limit)


@pytest.mark.parametrize(
    "body, cause",
    [
        ('<graph><node id="a"/><edge source="a" target="b"/></graph>', "node 'b'"),
        ('<graph><node id="a"/><node id="a"/></graph>', "two nodes"),
        ('<graph><node id="a"><graph/></node></graph>', "nested"),
        ("<graph/><graph/>", "one <graph>"),
        ("<graph>\n<node id=a>", "line 2"),
        ("<a>" * 10**5, "deep"),
    ],
    ids=range(6),
)
def test_bad_graphml_is_refused(both, body, cause):
    assert cause in both.refuse(f"<graphml>{body}</graphml>")


def random_network(rng):
    """Connected, with distinct names of one kind, and weights that float32 holds."""
    n = int(rng.choice([5, 9, 30, 110]))
    style = rng.choice(["{}", "n{}", "Zoë & <{}>", 'Lee, "A" #{}'])
    ids = rng.choice(10 * n, n, replace=False).tolist()
    names = ids if style == "{}" else [*map(style.format, ids)]
    pairs = {(k - 1, k) for k in range(1, n)}
    pairs |= {
        tuple(pair) for pair in np.argwhere(np.triu(rng.random((n, n)) < rng.choice([0.1, 1]), 1))
    }
    graph = networkx.Graph()
    graph.add_nodes_from((name, {"side": str(rng.choice(["left", "right"]))}) for name in names)
    for i, j in rng.permutation(sorted(pairs)):
        graph.add_edge(
            names[i], names[j], weight=float(rng.choice([-1, 1]) * rng.integers(1, 99) / 8)
        )
    return graph


@pytest.mark.parametrize("seed", range(24))
def test_one_network_in_every_form_is_one_instance(tmp_path, seed):
    rng = np.random.default_rng(seed)
    graph = random_network(rng)
    sides = dict(graph.nodes(data="side"))
    edges = networkx.to_pandas_edgelist(graph).sample(frac=1, random_state=seed)
    square = networkx.to_pandas_adjacency(graph)
    named_igraph = igraph.Graph.from_networkx(graph, vertex_attr_hashable="name")
    writers = {
        "edges.csv": lambda path: edges.to_csv(path, index=False),
        "indexed.tsv.gz": lambda path: edges.to_csv(path, sep="\t"),
        "bare.txt": lambda path: edges.to_csv(
            path, sep=";", decimal=",", header=False, index=False
        ),
        "square.csv": square.to_csv,
        "graph.gml": lambda path: networkx.write_gml(graph, path),
        "graph.graphml": lambda path: networkx.write_graphml(graph, path),
        "igraph.graphml.gz": lambda path: named_igraph.write_graphmlz(str(path)),
    }
    for name, write in writers.items():
        write(tmp_path / name)
    pandas.Series(sides).sample(frac=1, random_state=seed).to_csv(tmp_path / "truth.csv")
    truths = [
        sides,
        pandas.Series(sides)[::-1],
        tmp_path / "truth.csv",
        tmp_path / "graph.gml",
        tmp_path / "graph.graphml",
    ]
    expected = {tuple(sorted(map(str, pair))): w for *pair, w in graph.edges(data="weight")}
    forms = [graph, named_igraph, edges, square, square.iloc[:, ::-1], square.reset_index()]
    read = {}
    for k, data in enumerate([*forms, *(tmp_path / name for name in writers)]):
        read[k] = instance = planted.observe("ising", data, truth=truths[(seed + k) % len(truths)])
        assert weights_by_name(instance) == expected, instance.notes
        by_name = dict(zip(map(str, instance.nodes), instance.truth, strict=True))
        assert (
            all(by_name[str(node)] == (-1 if side == "left" else 1) for node, side in sides.items())
            or len({*sides.values()}) == 1
        )
    assert read[0].nodes == read[1].nodes == list(graph)
    assert set(read[2].nodes) == set(read[3].nodes) == set(graph)
    for frame, file in [(2, 6), (3, 9)]:
        assert [*map(str, read[frame].nodes)] == read[file].nodes

    # These forms number the nodes, in the graph's order.
    sparse = networkx.to_scipy_sparse_array(graph)
    np.save(tmp_path / "a.npy", sparse.toarray())
    scipy.io.mmwrite(tmp_path / "a.mtx", sparse)
    lines = [
        f"e {i + 1} {j + 1} {sparse[i, j]}\n" for i, j in np.argwhere(np.triu(sparse.toarray()))
    ]
    (tmp_path / "a.col").write_text(f"p edge {len(graph)} {len(lines)}\n" + "".join(lines))
    (tmp_path / "a.gset").write_text(
        f"{len(graph)} {len(lines)}\n" + "".join(line[2:] for line in lines)
    )
    for data in [
        sparse,
        sparse.toarray(),
        *(tmp_path / f"a.{end}" for end in ("npy", "mtx", "col", "gset")),
    ]:
        observed = scipy.sparse.csr_array(planted.observe("ising", data).observation)
        assert (observed != sparse).nnz == 0
