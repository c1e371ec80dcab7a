@echo off
rem `make demo` and `make test` for Windows, which has no make. PYTHON may name the Python to use.
setlocal
cd /d "%~dp0"
if not defined PYTHON set "PYTHON=python"
if "%~1"=="demo" (
    "%PYTHON%" requirements\install.py .venv train
    if errorlevel 1 exit /b 1
    .venv\Scripts\future-energy demo
) else if "%~1"=="test" (
    "%PYTHON%" requirements\install.py .venv table,test
    if errorlevel 1 exit /b 1
    .venv\Scripts\python -m pytest tests\golden\test_playthroughs.py tests\platforms\test_commands.py
) else (
    echo Usage: .\make demo, or .\make test
    exit /b 2
)
exit /b %errorlevel%
