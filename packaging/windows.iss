; UNTRIED: this installer has never been built or run.
; After `python packaging\build.py`, with Inno Setup 6.3 or later:
;   iscc /DVersion=0.1.0 packaging\windows.iss

[Setup]
AppName=Breast Workstation
AppVersion={#Version}
DefaultDirName={autopf}\Breast Workstation
DisableProgramGroupPage=yes
PrivilegesRequired=lowest
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
LicenseFile=..\LICENSE
OutputDir=..\dist
OutputBaseFilename=breast-workstation-{#Version}-setup

[Files]
Source: "..\dist\breast-workstation\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\Breast Workstation"; Filename: "{app}\Breast Workstation.exe"
