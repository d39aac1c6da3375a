# The one-folder bundle. Run it through build.py. The Windows and macOS branches are UNTRIED.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

ROOT = Path(SPECPATH).parent
ICON = str(ROOT / "resources" / "icons" / "workstation.png")

# Commands, pages and recipes are named in tables, and imagecodecs loads each codec on first use.
modules = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in (ROOT / "workstation").rglob("*.py")
]
modules += collect_submodules("imagecodecs")
modules += collect_submodules("pydicom.pixels")

# The extras stay out even where they are installed. readline is under the GPL.
left_out = """
    torch torchvision timm onnx onnxscript onnxmltools skl2onnx xgboost matplotlib jinja2 sympy
    dask distributed pandas gdcm pylibjpeg pytest hypothesis mypy tkinter readline
""".split()

data = [(str(ROOT / "resources"), "workstation/resources")]
for package in ("highdicom", "noto_cjk_sans_jp_regular"):
    data += collect_data_files(package)
for distribution in ("highdicom", "dicomweb-client", "pynetdicom", "typst"):  # for __version__
    data += copy_metadata(distribution)

analysis = Analysis(
    [str(ROOT / "packaging" / "launch.py")],
    pathex=[str(ROOT)],
    hiddenimports=modules,
    excludes=left_out,
    datas=data,
)
archive = PYZ(analysis.pure)


def program(name, console):
    icon = None if sys.platform == "linux" else ICON
    return EXE(
        archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon
    )


programs = [program("workstation", console=sys.platform != "darwin")]
if sys.platform == "win32":
    programs.append(program("Breast Workstation", console=False))
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="breast-workstation")

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Breast Workstation.app",
        icon=ICON,
        bundle_identifier="breast-workstation",
        info_plist={"NSHighResolutionCapable": True},
    )
