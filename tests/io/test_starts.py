import pytest

from fastapa.io.starts import read_starts


def starts_in(tmp_path, text, *first_frame):
    (tmp_path / "starts.txt").write_text(text, newline="")
    starts, early = read_starts(tmp_path / "starts.txt", *first_frame)
    return [(start.target, start.frame, start.box) for start in starts], early


@pytest.mark.parametrize(
    "text",
    [
        "1,7,11.5,21,30,40,1,-1,-1,-1\n3,2,1,1,5,5,1,-1,-1,-1\n",
        "4,2,9,9,0,0\n3,2,1,1,5,5\n2,7,,,,\n1,7,11.5,21,30,40\n1,7,11.5,21,30,40",
        "\ufeffMy targets\r\n\r\nFrame;ID;Left;Top;Width;Height\r\n1;7;11,5;21;30;40\r\n\r\n3;2;1;1;5;5\r\n",
        "id,frame,w,h,x,y\n7,1,30,40,11.5,21\n2,3,5,5,1,1\n",
        "<frame>,<id>,<bb_left>,<bb_top>,<bb_width>,<bb_height>\n1,7,11.5,21,30,40\n3,2,1,1,5,5\n",
        "1.0e+00 7.0e+00 1.15e+01 21 30 40\n3 2 1 1 5 5\n",
    ],
)
def test_files_as_people_save_them_give_the_same_starts(tmp_path, text):
    assert starts_in(tmp_path, text) == ([(2, 3, (0, 0, 5, 5)), (7, 1, (10.5, 20, 30, 40))], [])


def test_a_later_first_frame_takes_later_rows(tmp_path):
    text = "1,1,1,1,5,5\n6,1,3,3,5,5\n7,1,4,4,5,5\n2,9,1,1,5,5\n"
    assert starts_in(tmp_path, text, 5) == ([(1, 6, (2, 2, 5, 5))], [9])
    assert starts_in(tmp_path, text, 8) == ([], [1, 9])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,1,1,1,5,5\n", "row 1, column frame.*counted from 1"),
        ("1,1,1,1,5,5\n1,2.5,1,1,5,5\n", "row 2, column id"),
        ("1,-1,1,1,5,5\n1,-1,9,9,5,5\n", "two boxes in frame 1"),
        ("1,1,1,1,5,5\n1,4,1,1,5\n", "row 2, column height.*target 4"),
        ("frame,id,x1,y1,x2,y2\n1,1,1,1,5,5\n", "no column named left"),
        ("frame,target,left,top,right,bottom\n1,1,1,1,5,5\n", "no column named width"),
        ("", "empty"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        starts_in(tmp_path, text)
