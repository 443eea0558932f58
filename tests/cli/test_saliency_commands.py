"""`fastapa learn` and `fastapa saliency`."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from bench.score import hits
from fastapa import Gains, fixations, saliency_map
from fastapa.cli.main import main
from fastapa.io.labels import read_labels
from fastapa.io.video import open_video
from tests.clips import write_clip
from tests.pictures import RED, disc, fruit

GAINS = Path(__file__).parents[1] / "stored" / "gains-1.json"


def run(*arguments, code=0):
    result = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def points(table):
    return np.array([[int(row["x"]), int(row["y"])] for row in table])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Four images in `사진 1`, marked in boxes.csv and in coco.json."""
    monkeypatch.chdir(tmp_path)
    Path("사진 1").mkdir()
    lines = ["image,label,left,top,width,height", "0.png,leaf,1,1,5,5"]
    coco = {"images": [], "annotations": [], "categories": [{"id": 7, "name": "orange"}]}
    for index in range(4):
        image, (box,) = fruit(index)
        Image.fromarray(image).save(f"사진 1/{index}.png")
        lines.append(",".join(map(str, [f"{index}.png", "orange", *box])))
        coco["images"].append({"id": index, "file_name": f"C:\\data\\{index}.PNG", "width": 200, "height": 160})
        coco["annotations"].append({"image_id": index, "category_id": 7, "bbox": box.tolist()})
    coco["annotations"].append({"image_id": 0, "category_id": 7, "bbox": [0, 0, 99, 99], "iscrowd": 1})
    Path("boxes.csv").write_text("\n".join(lines))
    Path("coco.json").write_text(json.dumps(coco))
    return Path("사진 1")


def test_learn_and_then_search(folder):
    report = run("learn", folder, "--boxes", "boxes.csv", "--label", "Orange", "-o", "g.json")
    gains = Gains.load("g.json")
    assert f"{gains.snr_before:.1f} dB before, {gains.snr_after:.1f} dB after" in report
    assert "first fixation: 1 of 1" in report and gains.images == 4
    assert Image.open("g-bands.png").width > 500
    image, boxes = fruit(30)
    Image.fromarray(image).save("new.png")
    run("saliency", "new.png", "--gains", "g.json", "-o", "out")
    assert hits(points(rows("out/fixations.csv")), boxes)[0]
    (found,) = rows("out/found.csv")
    np.testing.assert_allclose([float(found[side]) for side in ("left", "top", "width", "height")], boxes[0], atol=4)


def test_the_published_method(folder):
    run(
        "learn",
        folder,
        "--boxes",
        "coco.json",
        "-o",
        "g.json",
        "--method",
        "snr",
        "--knowledge",
        "t1d0",
        "--hold-out",
        0,
    )
    assert Gains.load("g.json").knowledge == "T1D0"


def test_every_form_of_labels_reads_alike(folder):
    text = Path("boxes.csv").read_text().replace(",", ";").replace(".png", "_png").replace(".", ",").replace("_", ".")
    text = text.replace("orange", "orange.", 1)
    Path("excel.csv").write_text("Oranges\n\n" + text.upper() + "\n\n2.png;;;;;\n", "utf-16")
    for name in ("boxes.csv", "coco.json", "excel.csv"):
        marked = read_labels(Path(name), folder, ["orange"])
        assert [each.path.name for each in marked] == ["0.png", "1.png", "2.png", "3.png"]
        np.testing.assert_allclose([each.boxes for each in marked], [fruit(index)[1] for index in range(4)])


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("boxes.csv", "orange", "lemon", "no box labelled 'orange'; choose with --label from: lemon (4), leaf (1)"),
        ("boxes.csv", "3.png", "9.png", "'9.png', which is not in the folder"),
        ("boxes.csv", "leaf,1,1,5", "orange,1,1,0", "row 2: the box in 0.png must have a positive width"),
        ("boxes.csv", "leaf,1,1,5", "orange,1,,5", "row 2, column top"),
        ("coco.json", '"width": 200, "height": 160', '"width": 160, "height": 200', "EXIF"),
        ("coco.json", '"image_id": 2', '"image_id": 20', "annotations[2], there is no '20'"),
        ("coco.json", "}]}", "", "cut off"),
        ("coco.json", "data\\\\1", "other\\\\0", "names both"),
    ],
)
def test_bad_labels(folder, name, old, new, message):
    Path(name).write_text(Path(name).read_text().replace(old, new))
    assert message in run("learn", folder, "--boxes", name, "--label", "orange", "-o", "g.json", code=1)
    assert not Path("g.json").exists()


def test_no_input_is_overwritten(folder):
    assert "would overwrite" in run("learn", folder, "--boxes", "coco.json", "-o", "coco.json", code=1)
    assert "choose another folder" in run("saliency", folder, "-o", folder, code=1)
    Path("fixations.csv").write_text("image,subject,x,y\n")
    assert "holds other data" in run("saliency", folder, "-o", ".", code=1)
    assert not list(Path().rglob("*-map.png"))


def test_a_folder_with_a_bad_file_and_a_second_run(folder):
    (folder / "bad.jpg").write_text("not an image")
    assert "4 of 5 done, 1 failed" in run("saliency", folder, "-o", "out", "--count", 3, code=1)
    image, table = fruit(2)[0], rows("out/fixations.csv")
    assert len(table) == 12 and table[6]["image"] == str(folder / "2.png")
    assert np.array_equal(points(table[6:9]), fixations(image, count=3))
    np.testing.assert_allclose(Image.open("out/2-map.png"), 255 * saliency_map(image), atol=0.501)
    assert Image.open("out/2-overlay.jpg").size == (200, 160)
    shutil.copy(folder / "0.png", folder / "bad.jpg")
    assert "1 of 5 done, 4 skipped" in run("saliency", folder, "-o", "out", "--count", 3)
    assert len(rows("out/fixations.csv")) == 15


def test_workers_give_the_same_files(folder):
    for workers in (1, 2):
        run("saliency", folder, "-o", f"out{workers}", "--gains", GAINS, "--workers", workers)
    for path in Path("out1").glob("[!.]*"):
        assert path.read_bytes() == Path("out2", path.name).read_bytes()


def test_a_phone_photo_and_a_name_like_a_formula():
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(disc(RED))).save("=1+1.jpg", exif=exif)
    run("saliency", "=1+1.jpg", "-o", "out")
    table = rows("out/fixations.csv")
    assert table[0]["image"] == "'=1+1.jpg"
    np.testing.assert_allclose(points(table)[0], (200, 70), atol=4)


def test_a_video_whole_and_cut_off():
    frames = [disc(RED, (40 + 4 * index, 60), shape=(120, 160)) for index in range(20)]
    write_clip("a.avi", frames, "mjpeg", pixels="yuvj420p")
    run("saliency", "a.avi", "-o", "out", "--count", 1)
    table = rows("out/a-fixations.csv")
    assert (table[-1]["frame"], table[-1]["time"]) == ("20", "0.76")
    np.testing.assert_allclose(points(table), [(40 + 4 * index, 60) for index in range(20)], atol=15)
    assert [len(list(open_video(f"out/a-{kind}.mp4").frames())) for kind in ("map", "overlay")] == [20, 20]
    data = Path("a.avi").read_bytes()
    Path("b.avi").write_bytes(data[: len(data) * 2 // 3])
    assert "after frame" in run("saliency", "b.avi", "-o", "out", "--count", 1, code=1)
    assert 3 < len(rows("out/b-fixations.csv")) < 20
